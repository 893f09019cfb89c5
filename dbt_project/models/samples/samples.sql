{{ config(materialized='keyed') }}

with reasons as (
    select
        presences.excluded_reason,
        count(*) as records
    from {{ ref('presences') }} as presences
    where presences.key = {{ parent('presences') }}
    group by presences.excluded_reason
),

presences as materialized (
    select count(*) as total
    from {{ ref('int_presences') }}
    having lsm_core.require(count(*) > 0, format(
        'no landslide is left to sample (%s). %s',
        (
            select
                string_agg(
                    reasons.records || ' ' || reasons.excluded_reason, ', ' order by reasons.excluded_reason
                )
            from reasons
        ),
        case
            when exists (select 1 from reasons where reasons.excluded_reason = 'no complete rain record')
                then 'Check the rain''s period, its gauges'' location (longitude first) and max_distance_m.'
            else 'Check the layers'' extent and crs, and the design.'
        end
    ))
)

select
    row_number() over (order by presence_no)::int as sample_id,
    true as is_landslide,
    geom,
    tile_id,
    cell,
    inventory,
    record_no,
    part,
    stratum
from {{ ref('int_presences') }}
union all
select
    ((select presences.total from presences) + absences.rank)::int as sample_id,
    false as is_landslide,
    {{ cell_centre('absences.tile_id', 'absences.cell') }} as geom,
    absences.tile_id,
    absences.cell,
    null as inventory,
    null as record_no,
    absences.part,
    absences.stratum
from {{ ref('int_absences') }} as absences
cross join {{ ref('stg_grid') }} as grid
where (select presences.total from presences) > 0
