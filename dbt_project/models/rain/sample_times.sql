{{ config(materialized='keyed') }}

with asked as materialized (
    select * from {{ ref('int_rain_query') }}
),

spans as materialized (
    select
        array_agg(sample_id) as ids,
        array_agg(st_transform(geom, 4326)) as places,
        array_agg(first_moment) as firsts,
        array_agg(last_moment) as lasts,
        array_agg(lot) as lots
    from {{ ref('int_absence_spans') }}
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
    drawn.sample_id,
    drawn.moment,
    false as is_imputed,
    drawn.mm as rain,
    drawn.site_no,
    drawn.distance_m
from spans
cross join asked
cross join
    lateral lsm_core.date_absences(
        asked.query, asked.dating, spans.ids, spans.places, spans.firsts, spans.lasts, spans.lots
    ) as drawn
