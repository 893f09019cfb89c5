-- Rain in schema lsm, and scores on a date.

create or replace view lsm_core.run_rain as
select
    run.study,
    run.run_id,
    run.is_published,
    run.keys,
    rainfall.key as rainfall,
    rainfall.value as rule,
    states.source_id,
    states.revision
from lsm_core.study_runs as run
cross join lateral jsonb_each(run.settings -> 'rain_rules') as rainfall
inner join lsm_core.rain_states as states on states.key = (run.keys ->> ('rain:' || rainfall.key))::uuid;

-- The names that a record goes by: its own if shared, and STUDY.NAME in each study that reads it.
create or replace view lsm_core.rain_names as
select
    name as source,
    name as short_name,
    source_id,
    '{}'::jsonb as rule,
    true as is_shared
from lsm_core.rain_sources
where name is not null
union all
select
    study || '.' || rainfall as source,
    rainfall as short_name,
    source_id,
    rule,
    false as is_shared
from lsm_core.run_rain
where is_published;

create or replace view lsm.rain_gauges as
select
    names.source as rainfall,
    sites.site as gauge,
    st_point(sites.lon, sites.lat, 4326)::geometry (point, 4326) as geom,
    to_timestamp(sources.origin_s + sites.first_step * sources.step_s) as started_at,
    to_timestamp(sources.origin_s + (sites.last_step + 1) * sources.step_s) as ended_at,
    sources.step_s / 3600.0::float8 as step_h,
    sites.readings,
    lsm_core.mean_annual_mm(sites.total_mm, sites.readings, sources.step_s) as mean_annual_mm
from lsm_core.rain_names as names
inner join lsm_core.rain_sources as sources on names.source_id = sources.source_id
inner join lsm_core.rain_sites as sites on names.source_id = sites.source_id;

comment on view lsm.rain_gauges is 'The gauges or grid cells of each rain record, with their observations.';

create or replace view lsm.run_rainfall as
select
    rain.study,
    rain.run_id,
    rain.is_published,
    rain.rainfall,
    sources.name as shared,
    sources.revision > rain.revision as is_stale
from lsm_core.run_rain as rain
inner join lsm_core.rain_sources as sources on rain.source_id = sources.source_id;

comment on view lsm.run_rainfall is 'The rain records of each run, and whether they were corrected since.';

create or replace view lsm.rain_events as
select
    rain.study,
    rain.rainfall,
    sites.site as gauge,
    events.started_at,
    events.ended_at,
    extract(epoch from events.ended_at - events.started_at)::float8 / 3600 as duration_h,
    events.total_mm,
    events.inventory,
    events.record_no,
    (
        select records.source_id from lsm_core.records
        where
            records.key = (own.records_keys ->> events.inventory)::uuid
            and records.record_no = events.record_no
    ) as source_id,
    events.distance_m,
    events.excluded_reason
from lsm_core.run_rain as rain
cross join
    lateral (
        select
            (rain.keys ->> ('critical_events:rainfall.' || rain.rainfall))::uuid as critical_key,
            (rain.keys ->> ('rain_events:' || rain.rainfall))::uuid as whole_key,
            jsonb_object_agg(split_part(step.key, ':', 2), step.value) as records_keys
        from jsonb_each(rain.keys) as step
        where starts_with(step.key, 'records:')
    ) as own
cross join
    lateral (
        select
            critical.site_no,
            critical.started_at,
            critical.ended_at,
            critical.total_mm,
            critical.inventory,
            critical.record_no,
            critical.distance_m,
            critical.excluded_reason
        from lsm_core.critical_events as critical
        where critical.key = own.critical_key
        union all
        select
            whole.site_no,
            whole.started_at,
            whole.ended_at,
            whole.total_mm,
            null as inventory,
            null as record_no,
            null as distance_m,
            null as excluded_reason
        from lsm_core.rain_events as whole
        where whole.key = own.whole_key
    ) as events
left join lsm_core.rain_sites as sites on rain.source_id = sites.source_id and events.site_no = sites.site_no
where rain.is_published;

comment on view lsm.rain_events is
'Each gauge''s rain events; and, with a record_no, each landslide''s critical event or why it has none.';

create or replace view lsm.rain_thresholds as
select
    run.study,
    wanted.key as threshold_name,
    thresholds.label,
    (wanted.value -> 'probability')::float8 as probability,
    cardinality(thresholds.event_totals_mm) as landslides,
    thresholds.storms,
    thresholds.alpha,
    thresholds.gamma,
    thresholds.totals_mm[array_position(thresholds.durations_h, 24)] as mm_24h,
    thresholds.lowers[array_position(thresholds.durations_h, 24)] as lower,
    thresholds.uppers[array_position(thresholds.durations_h, 24)] as upper
from lsm_core.study_runs as run
cross join lateral jsonb_each(run.settings -> 'thresholds') as wanted
inner join lsm_core.thresholds on thresholds.key = (run.keys ->> ('thresholds:' || wanted.key))::uuid
where run.is_published;

comment on view lsm.rain_thresholds is 'Rainfall-duration thresholds: alpha * hours ^ gamma, in mm.';

create or replace view lsm.rain_effects as
select
    models.study,
    models.model,
    terms.predictor,
    terms.mapped_at,
    terms.x[cardinality(terms.x)] as highest,
    terms.threshold,
    terms.threshold_lower,
    terms.threshold_upper,
    (models.settings -> 'dating' -> 'is_hindcast')::boolean as is_hindcast
from lsm_core.run_models as models
inner join lsm_core.rain_terms as terms on models.fit_key = terms.key
where models.is_published;

comment on view lsm.rain_effects is 'Each rain predictor of each model, with the threshold from its curve.';

create or replace view lsm.sample_dates as
select
    models.study,
    models.model,
    times.sample_id,
    times.moment,
    times.is_imputed,
    sites.site as gauge,
    times.distance_m
from lsm_core.run_models as models
cross join
    lateral (
        select
            (models.keys ->> ('sample_times:' || models.model))::uuid as times_key,
            (
                select states.source_id from lsm_core.rain_states as states
                where states.key = (models.keys ->> ('rain:' || (models.settings ->> 'rainfall')))::uuid
            ) as source_id
        from (values (true)) as once
        offset 0
    ) as own
inner join lsm_core.sample_times as times on own.times_key = times.key
left join lsm_core.rain_sites as sites on own.source_id = sites.source_id and times.site_no = sites.site_no
where models.is_published;

comment on view lsm.sample_dates is 'The date of each sample of a dated model, and the gauge of its rain.';

create or replace function lsm.rain_predictor_at(source text, geom geometry, "time" timestamptz, name text)
returns double precision
language plpgsql stable strict
set search_path from current
as $$
declare
    found_ids int[];
    rules jsonb[];
begin
    -- A study's name for its record will do alone, unless it is ambiguous.
    select array_agg(source_id), array_agg(rule) into found_ids, rules from (
        select *, rank() over (order by names.source = $1 desc) from lsm_core.rain_names as names
        where $1 in (names.source, short_name)
    ) as matches
    where rank = 1;
    if cardinality(found_ids) is distinct from 1 then
        raise exception 'there is not exactly one rain record %', quote_literal(source)
            using errcode = 'undefined_object', hint = 'See the column rainfall of lsm.rain_gauges.';
    end if;
    return (select mm[1] from lsm_core.rain_of(
        lsm_core.rain_query(found_ids[1], rules[1], array[name]), array[lsm_core.lonlat(geom)], array["time"], false
    ));
end
$$;

comment on function lsm.rain_predictor_at is
'A rain predictor, such as rain_max_3h, from the rain observed until a time. Null if too much is missing.';

create or replace function lsm.rain_at(source text, geom geometry, "time" timestamptz, "window" interval)
returns double precision
language sql stable strict
as $$
    select lsm.rain_predictor_at(source, geom, "time", format('rain_%ss', extract(epoch from "window")::bigint))
$$;

comment on function lsm.rain_at is
'The millimetres observed in the window that ends at a time. Null if too much is missing.';

create or replace function lsm.rain_for_score(study text, model text, geom geometry, date date)
returns table (
    predictor text, value float8, effect float8, is_clamped boolean, is_forecast boolean, distance_m float8
)
language sql stable strict
as $$
    with square as materialized (
        select fit_key, array(select jsonb_array_elements_text(settings -> 'dating' -> 'names')) as names, rain.*
        from
            lsm_core.run_models as models
            inner join lsm_core.grids on grids.key = models.dem_key
            cross join lateral lsm_core.cell_at(models.dem_key, geom) as spot
            cross join lateral lsm_core.rain_on_map(
                lsm_core.dated_query((keys ->> ('rain:' || (settings ->> 'rainfall')))::uuid, settings -> 'dating'),
                settings -> 'dating',
                grids,
                date,
                true,
                (((spot.tile_id >> 16) << 8) + (spot.cell >> 8)) / lsm_core.rain_square(grids),
                (((spot.tile_id & 65535) << 8) + (spot.cell & 255)) / lsm_core.rain_square(grids)
            ) as rain
        where models.study = $1 and models.model = $2 and models.is_published
    )
    select predictor, value, lsm_core.interpolate(x, y, value, false), value > x[cardinality(x)], is_forecast, distance_m
    from square
    inner join lsm_core.rain_terms on key = fit_key
    cross join lateral (select mm[array_position(names, predictor)]) as rain (value)
$$;

comment on function lsm.rain_for_score is
'The rain behind a score on a date: each predictor, its effect, and whether it is clamped or a forecast.';

-- The tiles of a model's logits without rain, with the layers of a day. Null before their first version.
create or replace function lsm_core.static_key(keys jsonb, model text, settings jsonb, day date)
returns uuid
language sql stable parallel safe
as $$
    select (keys ->> format('static:%s:%s', model, max(epoch)))::uuid
    from jsonb_array_elements_text(settings -> 'epochs') as epoch
    where epoch::date <= day
$$;

create or replace function lsm_core.score_of(logit float8, margin float8)
returns float8
language sql immutable parallel safe
as $$ select margin + (1 - 2 * margin) / (1 + exp(-float8larger(float8smaller(logit, 80), -80))) $$;

-- The score at a place, from those tiles and from what rain adds there.
create or replace function lsm_core.score_under_rain(
    dem_key uuid, fit_key uuid, classes_key uuid, static uuid, place geometry, rain float8
)
returns float8
language sql stable strict
as $$
    select greatest(
        lsm_core.score_of(intercept + logit + rain, margin),
        (
            select lsm_core.least_without_evidence(classes_key)
            from lsm_core.regions, lsm_core.cell_at(dem_key, place) as spot
            where key = static and regions.tile_id = spot.tile_id and get_bit(cells, spot.cell) = 1
        )
    )
    from
        lsm_core.fits,
        jsonb_to_record(model) as fitted (intercept float8, margin float8),
        lsm_core.value_at(dem_key, static, place) as logit
    where key = fit_key and logit is not null
$$;

create or replace function lsm.susceptibility_at(study text, model text, geom geometry, date date)
returns double precision
language plpgsql stable strict
set search_path from current
as $$
declare
    run lsm_core.run_models;
begin
    select * into run from lsm_core.run_models as m where m.study = $1 and m.model = $2 and is_published;
    if run.model is null and model like '%.%' then
        raise exception 'the scenario % has its own rain, and takes no date', quote_literal(model)
            using errcode = 'invalid_parameter_value';
    elsif run.settings -> 'epochs' is null then
        return lsm.susceptibility_at(study, model, geom);
    elsif run.settings ? 'applied_from' then
        raise exception 'the model % was applied to this region without dates', quote_literal(model)
            using errcode = 'feature_not_supported';
    elsif not run.keys ? format('static:%s:%s', model, run.settings -> 'epochs' ->> 0) then
        raise exception 'the model % is not additive, so SQL cannot score it on a date', quote_literal(model)
            using errcode = 'feature_not_supported', hint = 'Use lsmdb predict.';
    end if;
    return lsm_core.score_under_rain(
        run.dem_key, run.fit_key, run.score_classes_key,
        lsm_core.static_key(run.keys, model, run.settings, date), geom,
        (
            select case when count(*) = count(effect) then coalesce(sum(effect), 0) end
            from lsm.rain_for_score($1, $2, $3, $4)
        )
    );
end
$$;

comment on function lsm.susceptibility_at(text, text, geometry, date) is
'The score under the rain and the layers of a date. Null where that day''s rain is missing.';
