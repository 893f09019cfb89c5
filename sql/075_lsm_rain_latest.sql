-- Scores under the latest rain: one offset a square, on top of the tiles that need no rain.

insert into glossary values
('rain_day', 'The latest day that the rain record covers, in the inventory''s time.'),
('rain_ended_at', 'Where the rain of that day''s scores ends.'),
(
    'rain_status',
    'current; late, if the rain ends too long ago; or missing, if no part of the grid has enough.'
),
('rain_missing_share', 'The share of the grid that has no rain on that day, and so no score.'),
('is_clamped', 'Whether rain is beyond all that the model has seen. Scores may then be too low.');

-- One of a study's settings under [refresh].
create or replace function lsm_core.refresh_setting(of_study text, name text)
returns float8
language sql stable parallel safe
as $$
    select (settings -> 'refresh' -> name)::float8 from lsm_core.steps where study = of_study and step = 'run'
$$;

create or replace function lsm_core.late_at(of_study text, ended_at timestamptz)
returns timestamptz
language sql stable parallel safe
as $$ select ended_at + lsm_core.refresh_setting(of_study, 'rain_late_after_h') * interval '1 hour' $$;

-- By the clock, so that scores turn late even if no refresh runs.
create or replace function lsm_core.rain_status(of_study text, ended_at timestamptz)
returns text
language sql stable parallel safe
as $$
    select case
        when ended_at is null then 'missing'
        when statement_timestamp() <= lsm_core.late_at(of_study, ended_at) then 'current'
        else 'late'
    end
$$;

-- The last step of a record at the gauges that may serve a grid, or at any cell of a gridded record.
create or replace function lsm_core.last_step_near(
    source lsm_core.rain_sources, rule jsonb, grid lsm_core.grids
)
returns bigint
language sql stable parallel safe
set search_path from current
as $$
    select max(last_step)
    from lsm_core.rain_sites, ST_Transform(ST_MakeEnvelope(
        grid.west, grid.north - grid.height * grid.cell_m, grid.west + grid.width * grid.cell_m, grid.north, grid.srid
    ), 4326) as ground
    where source_id = source.source_id and (
        source.lattice is not null
        or ST_DWithin(ST_Point(lon, lat, 4326)::geography, ground::geography, (rule -> 'max_distance_m')::float8, false)
    )
$$;

-- The latest day whose map has all its steps in the record.
create or replace function lsm_core.latest_day(query jsonb, dating jsonb, grid lsm_core.grids)
returns date
language sql stable parallel safe
as $$
    select max(day)
    from
        lsm_core.rain_sources as source,
        lsm_core.last_step_near(source, query, grid) as last,
        generate_series(-2, 3) as shift,
        lateral (select date '1970-01-01' + floor(last * step_s / 86400.0)::int + shift) as near (day)
    where source_id = (query -> 'source')::int and lsm_core.last_step(query, lsm_core.map_cut_off(dating, day)) <= last
$$;

-- Changes with any change to a record's observations.
create or replace function lsm_core.rain_mark(of_source int)
returns bigint[]
language sql stable strict parallel safe
as $$
    select array[revision, (select sum(readings) from lsm_core.rain_sites where source_id = of_source)::bigint]
    from lsm_core.rain_sources where source_id = of_source
$$;

create or replace view lsm_core.rain_scores as
select
    run.study,
    stored.model,
    run.run_id,
    stored.state_no = max(stored.state_no) over (partition by run.study, stored.model) as is_latest,
    stored.day,
    lsm_core.rain_status(run.study, stored.ended_at) as rain_status,
    grids.key as dem_key,
    (run.keys ->> ('fit:' || stored.model))::uuid as fit_key,
    lsm_core.static_key(run.keys, stored.model, run.settings -> 'models' -> stored.model, stored.day)
        as static_key,
    lsm_core.rain_square(grids) as side,
    (grids.width - 1) / lsm_core.rain_square(grids) + 1 as across,
    stored.offsets,
    (run.keys ->> ('score_classes:' || stored.model))::uuid as score_classes_key,
    stored.ended_at,
    stored.is_clamped,
    stored.key,
    stored.state_no,
    stored.scored_at,
    stored.source_id,
    stored.rain_mark,
    1 - cardinality(array_remove(stored.offsets, null))::float8 / cardinality(stored.offsets) as missing_share
from lsm_core.rain_offsets as stored
inner join lsm_core.study_runs as run on stored.key = run.key
inner join lsm_core.grids on grids.key = (run.keys ->> 'dem')::uuid;

-- Brings the published run's offsets up to the record. Forecasts do not count.
create or replace function lsm_core.follow_rain(of_study text)
returns void
language plpgsql
as $$
declare
    wanted record;
    old record;
    new lsm_core.rain_offsets;
    followed text[] := '{}';
begin
    for wanted in
        select model, studies.published_key as key, fit_key, grids as grid, settings -> 'dating' as dating, query,
            lsm_core.rain_mark((query -> 'source')::int) as mark
        from lsm_core.run_models
        inner join lsm_core.studies using (study)
        inner join lsm_core.grids on grids.key = dem_key
        cross join lsm_core.dated_query((keys ->> ('rain:' || (settings ->> 'rainfall')))::uuid, settings -> 'dating') as query
        where study = of_study and is_published and keys ? format('static:%s:%s', model, settings -> 'epochs' ->> 0)
            and exists (select from lsm_core.rain_terms where key = fit_key)
    loop
        followed := followed || wanted.model;
        select * into old from lsm_core.rain_scores where study = of_study and model = wanted.model and is_latest;
        continue when (old.key, old.rain_mark) = (wanted.key, wanted.mark);
        new.day := lsm_core.latest_day(wanted.query, wanted.dating, wanted.grid);
        with terms as materialized (
            select x, y,
                array_position(array(select jsonb_array_elements_text(wanted.dating -> 'names')), predictor) as n
            from lsm_core.rain_terms where key = wanted.fit_key
        )
        select array_agg(square.logit order by down, across), coalesce(bool_or(square.is_clamped), false)
        into new.offsets, new.is_clamped
        from
            lsm_core.rain_on_map(wanted.query, wanted.dating, wanted.grid, new.day, false) as rain,
            lateral (
                select sum(lsm_core.interpolate(x, y, rain.mm[n], false)), bool_or(rain.mm[n] > x[cardinality(x)]) from terms
            ) as square (logit, is_clamped);
        if array_remove(new.offsets, null) <> '{}' then
            new.ended_at := lsm_core.map_cut_off(wanted.dating, new.day);
        else
            new.ended_at := null;
        end if;
        -- A night's rain and its refit are one change, so the earlier rain stays the previous state.
        delete from lsm_core.rain_offsets
        where (key, model, state_no, rain_mark) = (old.key, wanted.model, old.state_no, wanted.mark) and exists (
            select from lsm_core.rain_scores where study = of_study and model = wanted.model and rain_mark <> wanted.mark
        );
        insert into lsm_core.rain_offsets values (
            wanted.key, wanted.model,
            coalesce(old.state_no, 0) + ((old.key, old.day, old.offsets) is distinct from (wanted.key, new.day, new.offsets))::int,
            wanted.mark, new.day, new.ended_at, new.offsets, new.is_clamped,
            (wanted.query -> 'source')::int, clock_timestamp()
        )
        on conflict (key, model, state_no) do update set rain_mark = excluded.rain_mark, is_clamped = excluded.is_clamped;
    end loop;
    delete from lsm_core.rain_offsets where (key, model, state_no) in (
        select key, model, state_no from (
            select *, rank() over (partition by model order by state_no desc) from lsm_core.rain_scores
            where study = of_study
        ) as states
        where rank > 2 or model <> all(followed)
    );
end
$$;

create or replace view lsm.latest_rain as
select
    study,
    model,
    run_id,
    day as rain_day,
    ended_at as rain_ended_at,
    rain_status,
    missing_share as rain_missing_share,
    is_clamped
from lsm_core.rain_scores
where is_latest;

comment on view lsm.latest_rain is
'For each published additive model with rain, the day that the last refresh brought its scores up to.';

create or replace function lsm.susceptibility_now(study text, model text, geom geometry)
returns double precision
language plpgsql stable strict
set search_path from current
as $$
declare
    rain record;
begin
    select * into rain from lsm_core.rain_scores as r where r.study = $1 and r.model = $2 and is_latest;
    if not found then
        raise exception 'study % has no additive model % with rain', quote_literal(study), quote_literal(model)
            using errcode = 'undefined_object', hint = 'See lsm.latest_rain.';
    end if;
    return (
        select lsm_core.score_under_rain(rain.dem_key, rain.fit_key, rain.score_classes_key, rain.static_key, geom, rain.offsets[
            (((tile_id >> 16) << 8) + (cell >> 8)) / rain.side * rain.across
            + (((tile_id & 65535) << 8) + (cell & 255)) / rain.side + 1
        ])
        from lsm_core.cell_at(rain.dem_key, geom)
        where rain.rain_status = 'current'
    );
end
$$;

comment on function lsm.susceptibility_now is
'The score under the latest rain. Null if that rain is late, or missing at the place: see lsm.latest_rain.';

-- For dbt's source freshness: when each shared record that a study reads turns late.
create or replace view lsm_core.rain_deadlines as
select
    rain.study,
    rain.rainfall,
    coalesce(
        lsm_core.late_at(rain.study, to_timestamp(
            sources.origin_s + (lsm_core.last_step_near(sources, rain.rule, grids) + 1) * sources.step_s
        )),
        'epoch'
    ) as late_at
from lsm_core.run_rain as rain
inner join lsm_core.rain_sources as sources on rain.source_id = sources.source_id
inner join lsm_core.grids on grids.key = (rain.keys ->> 'dem')::uuid
where rain.is_published and sources.name is not null;
