-- Rain at any place and time. Samples, maps and the lsm functions all read it through rain_of.

-- A local time as a moment, and back. PostgreSQL reads an offset given as text with its sign turned.
create or replace function lsm_core.moment_of(local timestamp, zone text)
returns timestamptz
language sql stable parallel safe
as $$
    select case when zone ~ '^[+-]' then local at time zone zone::interval else local at time zone zone end
$$;

create or replace function lsm_core.local_of(moment timestamptz, zone text)
returns timestamp
language sql stable parallel safe
as $$
    select case when zone ~ '^[+-]' then moment at time zone zone::interval else moment at time zone zone end
$$;

-- Where a sample's rain ends: at the start of its hour, or at the end or the start of its day.
create or replace function lsm_core.cut_off(dating jsonb, moment timestamp)
returns timestamptz
language sql stable parallel safe
as $$
    select lsm_core.moment_of(
        moment + (dating -> 'is_hindcast')::boolean::int * interval '1 day', dating ->> 'timezone'
    )
$$;

-- All that rain_of needs to know of a record, a rule for choosing gauges, and predictors by name.
create or replace function lsm_core.rain_query(of_source int, rule jsonb, names text[])
returns jsonb
language plpgsql stable strict parallel safe
as $$
declare
    source lsm_core.rain_sources;
    name text;
    part text[];
    seconds bigint;
    windows jsonb := '[]';
begin
    select * into source from lsm_core.rain_sources where source_id = of_source;
    foreach name in array names loop
        part := regexp_match(name, '^rain_(max_|decay_)?([1-9]\d{0,8})([dhs])(_relative)?$');
        perform lsm_core.require(part is not null, format('%L is no rain predictor.', name));
        seconds := part[2]::bigint * case part[3] when 'd' then 86400 when 'h' then 3600 else 1 end;
        perform lsm_core.require(seconds <= 3660 * 86400, format('%s spans over ten years.', name));
        perform lsm_core.require(
            seconds % source.step_s = 0 and (part[1] is distinct from 'max_' or source.step_s < 86400),
            format(
                'rain in steps of %s hours cannot give %s. Use sums over whole steps.',
                trim_scale(source.step_s / 3600.0), name
            )
        );
        seconds := seconds / source.step_s;
        windows := windows || jsonb_build_object(
            'kind', coalesce(part[1], 'sum'),
            'width', seconds,
            'steps', case part[1]
                when 'max_' then 86400 / source.step_s + seconds - 1
                when 'decay_' then 5 * seconds
                else seconds
            end,
            'is_relative', part[4] is not null
        );
    end loop;
    return '{"method": "nearest", "max_distance_m": 20000, "completeness": 0.95}' || rule || jsonb_build_object(
        'source', source.source_id, 'step_s', source.step_s, 'origin_s', source.origin_s,
        'lattice', source.lattice, 'windows', windows,
        'steps', (select coalesce(max((w -> 'steps')::int), 1) from jsonb_array_elements(windows) as w)
    );
end
$$;

-- A site's steps from `first` to `last`, with NaN for gaps.
create or replace function lsm_core.rain_series(
    of_source int, of_site int, forecast boolean, first int, last int
)
returns real[]
language plpgsql stable strict parallel safe
as $$
declare
    series real[] := '{}';
    stored real[];
begin
    for at in first >> 8..last >> 8 loop
        select mm into stored from lsm_core.rain_chunks
        where source_id = of_source and is_forecast = forecast and site_no = of_site and chunk = at;
        series := series || (coalesce(stored, array_fill('NaN'::real, array[256])))[
            first - at * 256 + 1:last - at * 256 + 1
        ];
    end loop;
    return series;
end
$$;

-- Null with under 300 days of readings, which would miss a season.
create or replace function lsm_core.mean_annual_mm(total_mm float8, readings bigint, step_s int)
returns float8
language sql immutable parallel safe
as $$ select case when readings * step_s >= 300 * 86400 then total_mm / (readings * step_s) * 31557600 end $$;

-- The query's predictors from a site's series that ends at the cut-off. Null unless every window is
-- complete enough. A gap is never dry: it gets the mean of its window.
create or replace function lsm_core.rain_windows(query jsonb, of_site int, series real[])
returns float8[]
language plpgsql stable parallel safe
as $$
declare
    completeness float8 := query -> 'completeness';
    results float8[];
    span jsonb;
    steps int;
    width int;
    part real[];
    readings real[];
    step_mm real;
    total float8;
begin
    for position in 0..jsonb_array_length(query -> 'windows') - 1 loop
        span := query -> 'windows' -> position;
        steps := span -> 'steps';
        part := series[cardinality(series) - steps + 1:];
        readings := array_remove(part, 'NaN');
        if cardinality(readings) < steps * completeness - 1e-9 or cardinality(readings) = 0 then
            return null;
        end if;
        total := 0;
        -- Most steps are dry, and need no adding.
        foreach step_mm in array array_remove(readings, 0::real) loop
            total := total + step_mm;
        end loop;
        if span ->> 'kind' = 'sum' then
            total := total * steps / cardinality(readings);
        elsif total > 0 then
            width := span -> 'width';
            part := array_replace(part, 'NaN', (total / cardinality(readings))::real);
            if span ->> 'kind' = 'decay_' then
                select sum(mm * 0.5::float8 ^ ((steps - n)::float8 / width)) into total
                from unnest(part) with ordinality as reading (mm, n)
                where mm <> 0;
            else
                select max(running) into total from (
                    select sum(mm::float8) over (order by n range width - 1 preceding) as running
                    from unnest(part) with ordinality as reading (mm, n)
                    where mm <> 0
                ) as sums;
            end if;
        end if;
        if (span -> 'is_relative')::boolean then
            select total / nullif(lsm_core.mean_annual_mm(total_mm, site.readings, (query -> 'step_s')::int), 0) into total
            from lsm_core.rain_sites as site
            where source_id = (query -> 'source')::int and site_no = of_site;
            if total is null then
                return null;
            end if;
        end if;
        results := results || total;
    end loop;
    return results;
end
$$;

-- For each place by its number, the sites that may give it rain, best first: the gauges within the distance
-- limit, or the four cells around it with their bilinear weights. No row if there is none. A grid ends half
-- a cell beyond its outer centres.
create or replace function lsm_core.rain_sites_near(query jsonb, places geometry[])
returns table (place_no int, sites int[], distances_m float8[], weights float8[])
language plpgsql stable strict parallel safe
set search_path from current
as $$
declare
    of_source int := query -> 'source';
    limit_m float8 := query -> 'max_distance_m';
    limit_deg float8 := limit_m / 111195;
    lattice jsonb := query -> 'lattice';
    columns int := lattice -> 'columns';
    rows int := lattice -> 'rows';
    srid int := lattice -> 'srid';
    x0 float8 := lattice -> 'x0';
    y0 float8 := lattice -> 'y0';
    dx float8 := lattice -> 'dx';
    dy float8 := lattice -> 'dy';
begin
    if lattice = 'null' then
        -- The places in a box share one search of the table.
        return query
        select place.no, near.*, null::float8[]
        from
            (
                select array_agg(no::int), array_agg(x), array_agg(y), min(x), max(x), min(y) - limit_deg, max(y) + limit_deg
                from (select no, ST_X(point), ST_Y(point) from unnest(places) with ordinality as p (point, no) offset 0) as p (no, x, y)
                group by floor(x * 20), floor(y * 20)
            ) as box (nos, xs, ys, west, east, south, north),
            lateral (
                select limit_deg / greatest(cosd(least(greatest(north, -south), 90)), 1e-9) + (east - west) / 2 offset 0
            ) as reach (deg),
            lateral (
                select array_agg(site_no), array_agg(lon), array_agg(lat), array_agg(cosd(lat))
                from lsm_core.rain_sites
                where source_id = of_source and lat between south and north
                    and abs(lon - (west + east) / 2) not between reach.deg and 360 - reach.deg
            ) as around (sites, lons, lats, cosines),
            lateral (select unnest(nos), unnest(xs), unnest(ys), cosd(unnest(ys))) as place (no, x, y, cos_y),
            lateral (
                select array_agg(site), array_agg(m)
                from (
                    select site, 2 * 6371009 * asin(sqrt(least(
                        sind((lat - y) / 2) ^ 2 + cos_lat * cos_y * sind((lon - x) / 2) ^ 2, 1
                    )))
                    from (select unnest(around.sites), unnest(lons), unnest(lats), unnest(cosines)) as gauge (site, lon, lat, cos_lat)
                    order by 2, 1
                    offset 0
                ) as apart (site, m)
                where m <= limit_m
                having count(*) > 0
            ) as near;
        return;
    end if;
    return query
    select no::int, near.sites, null::float8[], near.weights
    from
        unnest(places) with ordinality as p (point, no),
        lateral (
            select case
                when srid <> 4326 then ST_Transform(point, srid)
                when ST_X(point) < x0 - dx then ST_Translate(point, 360, 0)
                else point
            end
            offset 0
        ) as moved (point),
        lateral (select (ST_X(moved.point) - x0) / dx, (ST_Y(moved.point) - y0) / dy offset 0) as exact (x, y),
        lateral (
            select least(greatest(exact.x, 0), columns - 1), least(greatest(exact.y, 0), rows - 1)
            where exact.x between -0.5 and columns - 0.5 and exact.y between -0.5 and rows - 0.5
            offset 0
        ) as inside (x, y),
        lateral (
            select array_agg(site), array_agg(weight)
            from (
                select line * columns + col, (1 - abs(inside.x - col)) * (1 - abs(inside.y - line))
                from generate_series(floor(inside.x)::int, ceil(inside.x)::int) as col,
                    generate_series(floor(inside.y)::int, ceil(inside.y)::int) as line
                order by 2 desc, 1
            ) as corner (site, weight)
            where weight > 1e-9
        ) as near (sites, weights);
end
$$;

-- The last step that counts as ended by a time. A daily step counts if it ends a little later. It keeps
-- standard time, so in summer that is an hour. A hindcast allows 12 hours, and so takes the step that
-- overlaps its day most.
create or replace function lsm_core.last_step(query jsonb, until timestamptz)
returns int
language sql stable parallel safe
as $$
    select floor((
        date_part('epoch', until) - (query -> 'origin_s')::int
        + (query -> 'step_s')::int / 86400 * coalesce((query -> 'daily_slack_s')::int, 3600)
    ) / (query -> 'step_s')::int)::int - 1
$$;

-- The query's predictors at places in EPSG:4326, each from the steps that have ended by its time, with the
-- site that counts most. One row a place, in any order; all null if no site has a complete enough record.
-- Forecasts fill gaps on request only. A null query asks for nothing, and gets empty arrays.
create or replace function lsm_core.rain_of(
    query jsonb, places geometry[], untils timestamptz[], with_forecast boolean
)
returns table (place_no int, mm float8[], site_no int, distance_m float8, is_forecast boolean)
language plpgsql stable parallel safe
set search_path from current
set plan_cache_mode = force_generic_plan
set enable_nestloop = on
set enable_hashjoin = on
set jit = off
as $$
declare
    of_source int := query -> 'source';
    steps int := query -> 'steps';
    predictors int := jsonb_array_length(query -> 'windows');
    wanted int := case when query ->> 'method' = 'nearest' and query -> 'lattice' = 'null' then 1 else 4 end;
    -- Places come in order of time, and share each site's predictors. By site, with the step that they end at:
    known_lasts int[];
    known_mm float8[];
    known_forecasts boolean[];
    last int;
    sites int[];
    distances_m float8[];
    weights float8[];
    site int;
    series real[];
    filled real[];
    values float8[];
    used int;
    weight float8;
    total_weight float8;
begin
    if query is null then
        return query select generate_series(1, cardinality(places)), '{}'::float8[], null::int, null::float8, null::boolean;
        return;
    end if;
    for place_no, last, sites, distances_m, weights in
        select asked.no, lsm_core.last_step(query, until), near.sites, near.distances_m, near.weights
        from unnest(untils) with ordinality as asked (until, no)
        left join lsm_core.rain_sites_near(query, places) as near on near.place_no = asked.no and until is not null
        order by 2
    loop
        mm := null;
        site_no := null;
        distance_m := null;
        is_forecast := null;
        used := 0;
        for rank in 1..coalesce(cardinality(sites), 0) loop
            site := sites[rank];
            if known_lasts[site] is distinct from last then
                series := lsm_core.rain_series(of_source, site, false, last - steps + 1, last);
                filled := series;
                if with_forecast and 'NaN' = any(series) then
                    filled := array(
                        select coalesce(nullif(observed, 'NaN'), forecast)
                        from unnest(series, lsm_core.rain_series(of_source, site, true, last - steps + 1, last))
                            as step (observed, forecast)
                    );
                end if;
                values := lsm_core.rain_windows(query, site, filled);
                for n in 1..predictors loop
                    known_mm[site * predictors + n] := values[n];
                end loop;
                known_forecasts[site] := with_forecast and filled <> series;
                known_lasts[site] := last;
            end if;
            continue when known_mm[site * predictors + 1] is null;
            weight := coalesce(weights[rank], 1 / greatest(distances_m[rank], 1) ^ 2);
            if used = 0 then
                site_no := site;
                distance_m := distances_m[rank];
                total_weight := 0;
            end if;
            for n in 1..predictors loop
                mm[n] := coalesce(
                    (mm[n] * total_weight + known_mm[site * predictors + n] * weight) / (total_weight + weight),
                    known_mm[site * predictors + n]
                );
            end loop;
            is_forecast := is_forecast is true or known_forecasts[site];
            total_weight := total_weight + weight;
            used := used + 1;
            exit when used = wanted;
        end loop;
        return next;
    end loop;
end
$$;

-- Dates absences: each gets the first of its seeded draws, from its `first` to its `last` moment, that has
-- rain data and passes the filter on days, which reads the query's last predictor. No row if none does.
create or replace function lsm_core.date_absences(
    query jsonb, dating jsonb,
    ids int[], places geometry[], firsts timestamp[], lasts timestamp[], lots bigint[]
)
returns table (sample_id int, moment timestamp, mm float8[], site_no int, distance_m float8)
language plpgsql stable parallel safe
set search_path from current
as $$
declare
    unit interval := '1 ' || (dating ->> 'resolution');
    unit_s float8 := date_part('epoch', unit);
    least_mm float8 := dating ->> 'min_day_rain_mm';
    choices bigint[] := array(select date_part('epoch', last - first) / unit_s + 1 from unnest(firsts, lasts) as span (first, last));
    moments timestamp[];
    untils timestamptz[];
    is_left boolean[];
    no int;
begin
    for draw in 1..300 loop
        exit when ids is null;
        select array_agg(drawn), array_agg(lsm_core.cut_off(dating, drawn)), array_agg(draw < 20 * count)
        into moments, untils, is_left
        from (
            select first + unit * abs(hashint4extended(draw, lot) % count), count
            from unnest(firsts, lots, choices) as absence (first, lot, count)
            offset 0
        ) as draws (drawn, count);
        for no, mm, site_no, distance_m in
            select rain.place_no, rain.mm, rain.site_no, rain.distance_m
            from lsm_core.rain_of(query, places, untils, false) as rain
            where rain.mm is not null and coalesce(rain.mm[cardinality(rain.mm)] >= least_mm, true)
        loop
            sample_id := ids[no];
            moment := moments[no];
            is_left[no] := false;
            return next;
        end loop;
        select array_agg(id), array_agg(place), array_agg(first), array_agg(lot), array_agg(count)
        into ids, places, firsts, lots, choices
        from unnest(ids, places, firsts, lots, choices, is_left) with ordinality as absence (id, place, first, lot, count, goes_on, n)
        -- No other date helps a place that has no site near it.
        where goes_on and (draw > 1 or n in (select place_no from lsm_core.rain_sites_near(query, array(
            select case when stays then point end from unnest(places, is_left) as asked (point, stays)
        ))));
    end loop;
end
$$;

-- A map takes its rain at the centres of squares of this many cells: about 500 m, and at most 2,500.
create or replace function lsm_core.rain_square(grid lsm_core.grids)
returns int
language sql immutable parallel safe
as $$
    select greatest(round(500 / grid.cell_m), ceil(sqrt(grid.width::float8 * grid.height / 2500)), 1)::int
$$;

-- Where the rain of a day's map ends. An hourly model maps the day's end.
create or replace function lsm_core.map_cut_off(dating jsonb, day date)
returns timestamptz
language sql stable parallel safe
as $$ select lsm_core.cut_off(dating, day + (dating ->> 'resolution' = 'hour')::int) $$;

-- A model's rain for the map of a day, in each of those squares, or only in the one given.
create or replace function lsm_core.rain_on_map(
    query jsonb, dating jsonb, grid lsm_core.grids, day date, with_forecast boolean,
    only_down int default null, only_across int default null
)
returns table (down int, across int, mm float8[], site_no int, distance_m float8, is_forecast boolean)
language plpgsql stable parallel safe
set search_path from current
as $$
declare
    side int := lsm_core.rain_square(grid);
    side_m float8 := side * grid.cell_m;
    downs int[];
    acrosses int[];
    centres geometry[];
begin
    select array_agg(line), array_agg(col), array_agg(ST_Transform(
        ST_Point(grid.west + (col + 0.5::float8) * side_m, grid.north - (line + 0.5::float8) * side_m, grid.srid), 4326
    ))
    into downs, acrosses, centres
    from generate_series(coalesce(only_down, 0), coalesce(only_down, (grid.height - 1) / side)) as line,
        generate_series(coalesce(only_across, 0), coalesce(only_across, (grid.width - 1) / side)) as col;
    return query
    select downs[place_no], acrosses[place_no], rain.mm, rain.site_no, rain.distance_m, rain.is_forecast
    from lsm_core.rain_of(
        query, centres, array_fill(lsm_core.map_cut_off(dating, day), array[cardinality(centres)]), with_forecast
    ) as rain;
end
$$;

-- The query of a step or model whose settings are `dating`, on the record that `state` names.
create or replace function lsm_core.dated_query(state uuid, dating jsonb)
returns jsonb
language sql stable strict parallel safe
as $$
    select lsm_core.rain_query(source_id, dating -> 'rule', array(select jsonb_array_elements_text(dating -> 'names')))
    from lsm_core.rain_states
    where key = state and jsonb_array_length(dating -> 'names') > 0
$$;
