-- Each dated presence with its storm: from the start of the rain event to its last failure, or to the rain's
-- end. Within a part, stratum and event, landslides whose spans overlap are of one storm.
with presences as (
    select
        samples.sample_id,
        samples.part,
        coalesce(samples.stratum, 'NaN') as stratum,
        coalesce(lsm_core.label_key(records.event), '') as event,
        moments.moment,
        hashint4extended(samples.cell, samples.tile_id) as lot,
        case
            when {{ text_setting('dates') }} = 'whole_event'
                then date_trunc(
                    {{ setting('dating') }} ->> 'resolution',
                    lsm_core.local_of(critical.ran_until, {{ setting('dating') }} ->> 'timezone')
                    - interval '1 second'
                )
        end as rain_ended,
        greatest(
            least(moments.moment, date_trunc(
                {{ setting('dating') }} ->> 'resolution',
                lsm_core.local_of(critical.started_at, {{ setting('dating') }} ->> 'timezone')
            )),
            ({{ setting('dating') }} ->> 'not_before')::date
        ) as started
    from {{ ref('samples') }} as samples
    inner join {{ ref('moments') }} as moments
        on {{ same('samples', 'moments') }}
    inner join {{ ref('int_model_records') }} as records
        on {{ same('samples', 'records') }}
    left join {{ source('python', 'critical_events') }} as critical
        on
            critical.key = {{ parent('critical_events') }} and critical.excluded_reason is null
            and {{ same('samples', 'critical') }}
    where samples.key = {{ parent('samples') }} and moments.key = {{ parent('moments') }}
),

opened as (
    select
        *,
        coalesce(started > max(moment) over (
            partition by part, stratum, event order by started, sample_id
            rows between unbounded preceding and 1 preceding
        ), true) as opens_storm
    from presences
),

numbered as (
    select
        *,
        count(*) filter (where opens_storm) over (
            partition by part, stratum, event order by started, sample_id
        ) as storm
    from opened
)

select
    part,
    stratum,
    sample_id,
    lot,
    min(started) over (partition by part, stratum, event, storm) as first_moment,
    max(greatest(moment, rain_ended)) over (partition by part, stratum, event, storm) as last_moment
from numbered
