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

-- Of pairs in which the winner outranks the loser, sorted by loser and then by preference: the
-- pairs that hold. A record that has lost cannot win, so every duplicate points at a survivor.
create or replace function lsm_core.settle_duplicates(losers int[], winners int[])
returns table (loser int, winner int)
language plpgsql immutable strict parallel safe
as $$
declare
    has_lost boolean[] := array_fill(false, array[losers[cardinality(losers)]]);
begin
    for loser, winner in select * from unnest(losers, winners) loop
        if not has_lost[loser] and not has_lost[winner] then
            has_lost[loser] := true;
            return next;
        end if;
    end loop;
end
$$;

-- Categories for counting landslides.
create or replace function lsm_core.years(earliest timestamp, latest timestamp)
returns text
language sql stable parallel safe
as $$
    select case
        when earliest is null then coalesce(extract(year from latest) || ' or before', 'unknown')
        when latest is null then extract(year from earliest) || ' or after'
        when extract(year from earliest) = extract(year from latest)
            then extract(year from latest)::text
        else extract(year from earliest) || ' to ' || extract(year from latest)
    end
$$;

create or replace function lsm_core.size_class(dimension int, area_m2 float8)
returns text
language sql immutable parallel safe
as $$
    select case dimension
        when 0 then 'point'
        when 1 then 'line'
        when 2 then (array[
            '0 to 100 m²', '100 to 1,000 m²', '1,000 to 10,000 m²', '10,000 to 100,000 m²',
            '100,000 m² or more'
        ])[width_bucket(area_m2, '{0, 100, 1000, 10000, 100000}'::float8[])]
        else 'no geometry'
    end
$$;
