{{ config(materialized='keyed') }}

select
    row_number() over (order by inventory collate "C", record_no)::int as sample_id,
    true as is_landslide,
    point as geom,
    tile_id,
    cell,
    inventory,
    record_no
from {{ ref('int_presences') }}
union all
select
    ((select count(*) from {{ ref('int_presences') }}) + absences.rank)::int as sample_id,
    false as is_landslide,
    {{ cell_centre('absences.tile_id', 'absences.cell') }} as geom,
    absences.tile_id,
    absences.cell,
    null as inventory,
    null as record_no
from {{ ref('int_absences') }} as absences
cross join {{ ref('stg_grid') }} as grid
