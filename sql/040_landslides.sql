-- Geometry of single landslides.

-- The point itself, the middle of the longest line, or a point inside a polygon.
create or replace function lsm_core.inner_point(shape geometry)
returns geometry
language plpgsql immutable strict parallel safe
set search_path from current
as $$
begin
    if ST_IsEmpty(shape) then
        return null;
    elsif ST_Dimension(shape) <> 1 then
        return ST_PointOnSurface(ST_CollectionExtract(shape));
    end if;
    return (
        select ST_LineInterpolatePoint(part.geom, 0.5)
        from ST_Dump(ST_LineMerge(ST_CollectionExtract(shape))) as part
        order by ST_Length(part.geom) desc, part.path
        limit 1
    );
end
$$;

-- The places that may stand for a landslide: a polygon's cell centres, or else the inner point.
-- A large polygon is thinned to a lattice of about a thousand cells.
create or replace function lsm_core.candidate_points(grid lsm_core.grids, shape geometry)
returns table (x float8, y float8)
language plpgsql immutable strict parallel safe rows 5
set search_path from current
as $$
declare
    first_col int;
    last_col int;
    first_row int;
    last_row int;
    stride int;
    has_cells boolean := false;
    point geometry;
begin
    if ST_Dimension(shape) = 2 then
        shape := ST_CollectionExtract(shape, 3);
        first_col := greatest(ceil((ST_XMin(shape) - grid.west) / grid.cell_m - 0.5), 0);
        last_col := least(floor((ST_XMax(shape) - grid.west) / grid.cell_m - 0.5), grid.width - 1);
        first_row := greatest(ceil((grid.north - ST_YMax(shape)) / grid.cell_m - 0.5), 0);
        last_row := least(floor((grid.north - ST_YMin(shape)) / grid.cell_m - 0.5), grid.height - 1);
        stride := 1 + floor(sqrt(
            greatest(last_col - first_col, 0)::float8 * greatest(last_row - first_row, 0) / 1000
        ));
        for r in first_row..last_row by stride loop
            for c in first_col..last_col by stride loop
                x := grid.west + (c + 0.5) * grid.cell_m;
                y := grid.north - (r + 0.5) * grid.cell_m;
                if ST_Intersects(shape, ST_Point(x, y, grid.srid)) then
                    has_cells := true;
                    return next;
                end if;
            end loop;
        end loop;
    end if;
    if not has_cells and not ST_IsEmpty(shape) then
        point := lsm_core.inner_point(shape);
        x := ST_X(point);
        y := ST_Y(point);
        return next;
    end if;
end
$$;
