-- Each dated presence with its storm: from the start of the rain event to its last failure. Within a part,
-- stratum and event, landslides whose spans overlap are of one storm.
with presences as (
    select
        samples.sample_id,
        samples.part,
        coalesce(samples.stratum, 'NaN') as stratum,
        coalesce(lsm_core.label_key(records.event), '') as event,
        moments.moment,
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
    moment,
    row_number() over (partition by part, stratum order by moment, sample_id) as rank,
    min(started) over (partition by part, stratum, event, storm) as first_moment,
    max(moment) over (partition by part, stratum, event, storm) as last_moment
from numbered
