-- The day or hour of each usable landslide whose date range lies within one. On request, each other one
-- takes the time of a dated landslide of its event that lies in its own range.
with landslides as materialized (
    select
        landslides.inventory,
        landslides.record_no,
        landslides.point,
        records.earliest,
        records.latest,
        coalesce(lsm_core.label_key(records.event), '') as event,
        abs(hashint4extended(landslides.cell, landslides.tile_id + {{ setting('seed') }}::bigint) / 2) as lot,
        case
            when date_trunc(unit.name, records.earliest) = date_trunc(unit.name, records.latest)
                then date_trunc(unit.name, records.earliest)
        end as moment
    from {{ ref('int_model_landslides') }} as landslides
    inner join {{ ref('int_model_records') }} as records
        on {{ same('landslides', 'records') }}
    cross join (select {{ setting('dating') }} ->> 'resolution' as name) as unit
    where landslides.excluded_reason is null
),

known as materialized (
    select
        event,
        array_agg(moment order by moment) as moments
    from landslides
    where moment is not null and {{ setting('impute_dates') }}::boolean
    group by event
),

choices as (
    select
        landslides.*,
        known.moments,
        width_bucket(coalesce(landslides.earliest - interval '1 second', '-infinity'), known.moments)
            as skipped,
        width_bucket(coalesce(landslides.latest, 'infinity'), known.moments) as reached
    from landslides
    left join known on landslides.event = known.event
)

select
    inventory,
    record_no,
    point,
    earliest,
    latest,
    moment is null as is_imputed,
    case
        when moment is not null then moment
        -- With neither an event nor a range, any date would do, and none would be true.
        when reached > skipped and (event != '' or latest - earliest is not null)
            then moments[skipped + 1 + lot % (reached - skipped)]
    end as moment
from choices
