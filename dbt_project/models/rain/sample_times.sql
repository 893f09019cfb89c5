{{ config(materialized='keyed') }}

with asked as materialized (
    select * from {{ ref('int_rain_query') }}
),

spans as materialized (
    select * from {{ ref('int_absence_spans') }}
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
        asked.query,
        asked.dating,
        st_transform(spans.geom, 4326),
        spans.first_moment,
        spans.last_moment,
        spans.lot
    ) as drawn
