-- Making tiles and masks. A mask is a bit string with one bit a cell, so that & | ~ and bit_count
-- do the set logic.

-- The nodata value of every tile: the lowest float32. NaN is not safe in PostGIS.
create or replace function lsm_core.nodata()
returns float8
language sql immutable parallel safe
as $$ select -3.4028234663852886e38::float8 $$;

-- A tile of the grid without a band.
create or replace function lsm_core.tile_frame(grid lsm_core.grids, tile_id int)
returns raster
language sql immutable strict parallel safe
set search_path from current
as $$
    select ST_MakeEmptyRaster(
        256, 256,
        grid.west + (tile_id & 65535) * 256 * grid.cell_m,
        grid.north - (tile_id >> 16) * 256 * grid.cell_m,
        grid.cell_m, -grid.cell_m, 0, 0, grid.srid
    )
$$;

-- A tile in the place of `frame`, from its cells as float4send gives them. The rest is a raster's WKB header.
create or replace function lsm_core.tile_from(frame raster, cells bytea)
returns raster
language sql immutable strict parallel safe
set search_path from current
as $$
    select ST_RastFromWKB(
        '\x0000000001'::bytea || float8send(scalex) || float8send(scaley) || float8send(upperleftx)
        || float8send(upperlefty) || float8send(skewx) || float8send(skewy) || int4send(srid)
        || '\x010001004a'::bytea || float4send(lsm_core.nodata()::real) || cells
    )
    from ST_MetaData(frame)
$$;

create or replace function lsm_core.repeated(value real, cells int)
returns bytea
language sql immutable parallel safe
as $$ select decode(repeat(encode(float4send(value), 'hex'), cells), 'hex') $$;

-- A tile from runs of cells, each with a value. A later run paints over an earlier one.
create or replace function lsm_core.paint(
    grid lsm_core.grids, tile_id int, first_cells int[], last_cells int[], run_values real[]
)
returns raster
language plpgsql immutable strict parallel safe
as $$
declare
    lines bytea[] := array_fill(lsm_core.repeated(lsm_core.nodata()::real, 256), array[256], array[0]);
    first int;
begin
    for run in 1..cardinality(run_values) loop
        first := first_cells[run];
        lines[first >> 8] := overlay(
            lines[first >> 8] placing lsm_core.repeated(run_values[run], last_cells[run] - first + 1)
            from 4 * (first & 255) + 1
        );
    end loop;
    return lsm_core.tile_from(lsm_core.tile_frame(grid, tile_id), (select string_agg(line, '') from unnest(lines) as line));
end
$$;

-- The mask that holds these cells. Null gives an empty mask.
create or replace function lsm_core.mask_of(cells int4multirange)
returns bit varying
language sql immutable parallel safe
as $$
    select rpad(
        coalesce(string_agg(repeat('0', gap) || repeat('1', length), '' order by first), ''),
        65536, '0'
    )::bit varying
    from (
        select
            lower(run),
            lower(run) - lag(upper(run), 1, 0) over (order by run),
            upper(run) - lower(run)
        from unnest(cells) as run
    ) as runs (first, gap, length)
$$;

-- The cells of a tile that have a value. A byte tile whose cells are the characters 0 and 1
-- (48 and 49) ends in its own bit string. Most tiles are full: the nodata value, which their WKB has
-- just before the cells, does not come again.
create or replace function lsm_core.cells_with_value(tile raster)
returns bit varying
language sql immutable strict parallel safe
set search_path from current
as $$
    select case
        when position(substr(wkb, length(wkb) - 262147, 4) in substr(wkb, length(wkb) - 262143)) = 0
            then ~(0::bit(65536))
        else right(encode(ST_AsBinary(ST_Reclass(tile, 1, '[-3e38-3e38]:49', '8BUI', 48)), 'escape'), 65536)::bit varying
    end
    from ST_AsBinary(tile) as wkb
$$;

-- The cells whose value lies from `low` to `high`, and is one of `among` unless that is null.
-- `among` must rise.
create or replace function lsm_core.cells_matching(tile raster, low real, high real, among real[])
returns bit varying
language sql immutable parallel safe
set search_path from current
as $$
    select string_agg(case
        when value between low and high and value <> lsm_core.nodata()
            and (among is null or among[width_bucket(value, among)] = value)
        then '1' else '0'
    end, '')::bit varying
    from (select unnest(ST_DumpValues(tile, 1, false))::real as value) as cells
$$;

-- A mask's tile as polygons. The tile is the header of a byte raster, and then the mask as digits.
create or replace function lsm_core.outline(grid lsm_core.grids, tile_id int, cells bit varying)
returns geometry
language sql immutable strict parallel safe
set search_path from current
as $$
    select ST_Multi(ST_Polygon(ST_RastFromWKB(
        substr(blank, 1, length(blank) - 65536) || convert_to(cells::text, 'UTF8')
    )))
    from ST_AsBinary(ST_AddBand(lsm_core.tile_frame(grid, tile_id), '8BUI'::text, 49, 48)) as blank
$$;

-- Each value becomes the `new_values` entry of the highest `source_from` that it reaches. These
-- must rise. ST_Reclass would count any value within 1e-7 of a break as on it.
create or replace function lsm_core.recode(tile raster, source_from real[], new_values real[])
returns raster
language sql immutable strict parallel safe
set search_path from current
as $$
    select lsm_core.tile_from(tile, string_agg(
        float4send(coalesce(new_values[width_bucket(value, source_from)], lsm_core.nodata()::real)), ''
    ))
    from (select unnest(ST_DumpValues(tile, 1, false))::real as value) as cells
$$;
