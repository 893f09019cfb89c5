{{ config(materialized='keyed') }}

with asked as materialized (
    select * from {{ ref('int_rain_query') }}
),

storms as materialized (
    select * from {{ ref('int_storms') }}
),

-- Absences, in the order of their lots, are dealt out to the presences of their stratum. So each storm
-- gets them in proportion to its landslides.
absences as materialized (
    select
        lots.*,
        (row_number() over (partition by lots.part, lots.stratum order by lots.lot) - 0.5)
        / count(*) over (partition by lots.part, lots.stratum) as share
    from (
        select
            samples.sample_id,
            samples.geom,
            samples.part,
            coalesce(samples.stratum, 'NaN') as stratum,
            hashint4extended(samples.cell, samples.tile_id + {{ setting('seed') }}::bigint) as lot
        from {{ ref('samples') }} as samples
        where samples.key = {{ parent('samples') }} and not samples.is_landslide
    ) as lots
),

dealt as materialized (
    select
        absences.*,
        floor(absences.share * sizes.presences)::bigint + 1 as rank
    from absences
    inner join (
        select
            storms.part,
            storms.stratum,
            count(*) as presences
        from storms
        group by storms.part, storms.stratum
    ) as sizes on {{ same('absences', 'sizes', ['part', 'stratum']) }}
),

spans as materialized (
    select
        dealt.sample_id,
        dealt.geom,
        dealt.lot,
        case
            when {{ text_setting('dates') }} = 'event' then storms.first_moment
            else (select min(every.first_moment) from storms as every)
        end as first_moment,
        case
            when {{ text_setting('dates') }} = 'event' then storms.last_moment
            else (select max(every.last_moment) from storms as every)
        end as last_moment
    from dealt
    inner join storms on {{ same('dealt', 'storms', ['part', 'stratum', 'rank']) }}
)

select
    samples.sample_id,
    moments.moment,
    moments.is_imputed,
    moments.rain,
    moments.site_no,
    moments.distance_m
from {{ ref('samples') }} as samples
inner join {{ ref('moments') }} as moments
    on {{ same('samples', 'moments') }}
where samples.key = {{ parent('samples') }} and moments.key = {{ parent('moments') }}
union all
select
    spans.sample_id,
    drawn.moment,
    false as is_imputed,
    drawn.mm as rain,
    drawn.site_no,
    drawn.distance_m
from spans
cross join asked
cross join
    lateral lsm_core.date_absence(
        asked.query, asked.dating, st_transform(spans.geom, 4326), spans.first_moment, spans.last_moment, spans.lot
    ) as drawn
