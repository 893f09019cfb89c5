{{ config(materialized='keyed') }}

with asked as materialized (
    select * from {{ ref('int_rain_query') }}
),

times as materialized (
    select
        *,
        row_number() over () as place_no
    from {{ ref('int_failure_times') }}
),

rain as materialized (
    select rain.*
    from asked
    cross join
        lateral lsm_core.rain_of(
            asked.query,
            array(select st_transform(times.point, 4326) from times),
            array(select lsm_core.cut_off(asked.dating, times.moment) from times),
            false
        ) as rain
)

select
    times.inventory,
    times.record_no,
    times.moment,
    times.is_imputed and times.moment is not null as is_imputed,
    rain.mm as rain,
    rain.site_no,
    rain.distance_m,
    case
        when times.latest - times.earliest < interval '1 hour' then times.earliest
        else times.moment + ('1 ' || (asked.dating ->> 'resolution'))::interval
    end as failed_by,
    case
        when times.moment is null then 'not dated to the ' || (asked.dating ->> 'resolution')
        when times.moment < (asked.dating ->> 'not_before')::date then 'before the first version of a layer'
        when rain.mm is null then 'no complete rain record'
        when rain.mm[cardinality(rain.mm)] < (asked.dating ->> 'min_day_rain_mm')::float8
            then 'too little rain on its day'
    end as excluded_reason
from times
inner join rain on times.place_no = rain.place_no
cross join asked
