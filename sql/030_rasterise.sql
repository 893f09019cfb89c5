-- From shapes to tiles, and from tiles to masks. A mask is a bit string with one bit a cell, so
-- that & | ~ and bit_count do the set logic.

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

-- The nodata value of every tile: the lowest float32. NaN is not safe in PostGIS.
create or replace function lsm_core.nodata()
returns float8
language sql immutable parallel safe
as $$ select -3.4028234663852886e38::float8 $$;

-- Sets a tile's cells to `value` wherever `piece`, a raster on the same grid, has data.
create or replace function lsm_core.stamp(tile raster, piece raster, value float8)
returns raster
language plpgsql immutable parallel safe
set search_path from current
as $$
begin
    if piece is null or ST_NumBands(piece) = 0 then
        return tile;
    end if;
    return ST_SetValues(
        tile, 1,
        round((ST_UpperLeftX(piece) - ST_UpperLeftX(tile)) / ST_ScaleX(tile))::int + 1,
        round((ST_UpperLeftY(piece) - ST_UpperLeftY(tile)) / ST_ScaleY(tile))::int + 1,
        array_replace(ST_DumpValues(piece, 1, false), 1, value),
        nosetvalue => lsm_core.nodata()
    );
end
$$;

-- A tile whose cells take the value of the last polygon that holds their centre, as in GDAL.
-- Cells beyond the grid's edge stay empty.
create or replace function lsm_core.rasterise(
    grid lsm_core.grids, tile_id int, polygons geometry[], burn real[]
)
returns raster
language plpgsql immutable strict parallel safe
set search_path from current
set client_min_messages = warning
as $$
declare
    frame raster := lsm_core.tile_frame(grid, tile_id);
    ones raster := ST_AddBand(ST_MakeEmptyRaster(
        least(grid.width - (tile_id & 65535) * 256, 256),
        least(grid.height - (tile_id >> 16) * 256, 256),
        ST_UpperLeftX(frame), ST_UpperLeftY(frame), grid.cell_m, -grid.cell_m, 0, 0, grid.srid
    ), '32BF'::text, 1, lsm_core.nodata());
    tile raster := ST_AddBand(frame, '32BF'::text, lsm_core.nodata(), lsm_core.nodata());
    polygon geometry;
    value real;
begin
    for polygon, value in select * from unnest(polygons, burn) loop
        tile := lsm_core.stamp(tile, ST_Clip(ones, polygon, true), value);
    end loop;
    return tile;
end
$$;

-- A byte tile whose cells are the characters 0 and 1 (48 and 49) ends in its own bit string.
create or replace function lsm_core.digits_to_bits(digits raster)
returns bit varying
language sql immutable strict parallel safe
set search_path from current
as $$ select right(encode(ST_AsBinary(digits), 'escape'), 65536)::bit varying $$;

-- The cells that have a value. A tile that is not stored has none.
create or replace function lsm_core.cells_with_value(tile raster)
returns bit varying
language sql immutable parallel safe
set search_path from current
as $$
    select case
        when tile is null then repeat('0', 65536)::bit varying
        when ST_Count(tile) = 65536 then repeat('1', 65536)::bit varying
        else lsm_core.digits_to_bits(ST_Reclass(tile, 1, '[-3e38-3e38]:49', '8BUI', 48))
    end
$$;

-- The cells whose centre lies in an area.
create or replace function lsm_core.cells_in(frame raster, area geometry)
returns bit varying
language sql immutable strict parallel safe
set search_path from current
set client_min_messages = warning
as $$
    select case
        when ST_Covers(area, ST_Envelope(frame)) then repeat('1', 65536)::bit varying
        when not ST_Intersects(area, ST_Envelope(frame)) then repeat('0', 65536)::bit varying
        else lsm_core.digits_to_bits(ST_Clip(ST_AddBand(frame, '8BUI'::text, 49, 48), area, false))
    end
$$;

-- The cells that any of the shapes touches. None for null.
create or replace function lsm_core.cells_touched(frame raster, shapes geometry[])
returns bit varying
language plpgsql immutable parallel safe
set search_path from current
set client_min_messages = warning
as $$
declare
    -- ST_AsRaster spans its shape's extent. Cutting the shapes to a box around the tile, and adding
    -- the box's outline, makes that extent cover the tile and little more.
    box geometry := ST_Expand(ST_Envelope(frame), 2.5 * ST_ScaleX(frame));
    burnt raster;
begin
    select ST_AsRaster(ST_Collect(part), frame, '8BUI'::text, 49, 48, true) into burnt
    from (
        select ST_ExteriorRing(box)
        union all
        select (ST_Dump(case when shape @ box then shape else ST_Intersection(shape, box) end)).geom
        from unnest(shapes) as shape
    ) as parts (part);
    return (
        with corner as (
            select
                round((ST_UpperLeftX(frame) - ST_UpperLeftX(burnt)) / ST_ScaleX(frame))::int as col,
                round((ST_UpperLeftY(frame) - ST_UpperLeftY(burnt)) / ST_ScaleY(frame))::int as line,
                ST_Width(burnt) as width
        )
        select encode(string_agg(
            substr(bytes, 1 + skip + (line + n) * width + col, 256), '' order by n
        ), 'escape')::bit varying
        from
            corner,
            ST_AsBinary(burnt) as bytes,
            lateral (select length(bytes) - width * ST_Height(burnt)) as header (skip),
            generate_series(0, 255) as n
    );
end
$$;

-- Each value becomes the `new_values` entry of the highest `source_from` that it reaches.
-- ST_Reclass parses its expression, which holds numbers only, and never runs it as SQL.
create or replace function lsm_core.recode(tile raster, source_from float8[], new_values real[])
returns raster
language sql immutable strict parallel safe
set search_path from current
as $$
    select ST_Reclass(
        tile, 1,
        string_agg(format('[%s-3e38]:%s', low::numeric, value::float8::numeric), ',' order by low desc),
        '32BF', lsm_core.nodata()
    )
    from unnest(source_from, new_values) as rule (low, value)
$$;
