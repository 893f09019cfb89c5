-- Addressing cells. Columns and rows count from 0 at the grid's north-west corner. A tile holds
-- 256 by 256 cells, numbered row by row, and its id is 65536 * its row of tiles + its column.
-- The one-line functions have no SET clause, so that the planner inlines them.

-- The cell that lies `offset_m` from the grid's edge. A point on a cell's edge belongs to the next
-- cell; the margin keeps it there after a trip through another CRS. Far points give an index that
-- is off every grid, not an overflow.
create or replace function lsm_core.cell_index(offset_m float8, cell_m float8)
returns int
language sql immutable parallel safe
as $$ select floor(least(greatest(offset_m / cell_m + 1e-6, -1), 8e6))::int $$;

-- Negative, and so no tile's id, to the north or west of the grid.
create or replace function lsm_core.tile_id(col int, "row" int)
returns int
language sql immutable parallel safe
as $$ select (("row" >> 8) << 16) | (col >> 8) $$;

create or replace function lsm_core.cell_no(col int, "row" int)
returns int
language sql immutable parallel safe
as $$ select (("row" & 255) << 8) | (col & 255) $$;

create or replace function lsm_core.cell_x(tile_id int, cell int, west float8, cell_m float8)
returns float8
language sql immutable parallel safe
as $$ select west + (((tile_id & 65535) << 8) + (cell & 255) + 0.5::float8) * cell_m $$;

create or replace function lsm_core.cell_y(tile_id int, cell int, north float8, cell_m float8)
returns float8
language sql immutable parallel safe
as $$ select north - (((tile_id >> 16) << 8) + (cell >> 8) + 0.5::float8) * cell_m $$;

-- A layer's values at cells of one tile, in their order; null where it has none. The tile is
-- unpacked once, where ST_Value on the stored tile would unpack it for every cell.
create or replace function lsm_core.cell_values(layer uuid, tile int, cells int[])
returns real[]
language plpgsql stable strict parallel safe
set search_path from current
as $$
declare
    unpacked raster := (
        select ST_Band(rast, 1) from lsm_core.tiles where key = layer and tile_id = tile
    );
begin
    return array(
        select ST_Value(unpacked, 1, (cell & 255) + 1, (cell >> 8) + 1)::real
        from unnest(cells) as cell
    );
end
$$;
