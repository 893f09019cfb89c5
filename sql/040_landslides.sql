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
