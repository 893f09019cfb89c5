-- The landslides of the inventories that are parents of the job, each with its cell.
with duplicates as (
    select
        row(duplicates.inventory, duplicates.record_no)::text as record,
        'duplicate' as reason
    from {{ ref('duplicates') }} as duplicates
    where duplicates.key = {{ parent('duplicates') }}
)

select
    inventories.name as inventory,
    landslides.record_no,
    landslides.geom,
    landslides.point,
    landslides.any_point,
    landslides.bars_absences,
    coalesce(landslides.excluded_reason, duplicates.reason) as excluded_reason,
    lsm_core.tile_id(place.col, place.line) as tile_id,
    lsm_core.cell_no(place.col, place.line) as cell
from {{ ref('landslides') }} as landslides
inner join ({{ parents('landslides') }}) as inventories on landslides.key = inventories.key
left join duplicates
    on duplicates.record = row(inventories.name, landslides.record_no)::text
cross join {{ ref('stg_grid') }} as grid
cross join lateral ({{ cell_of('landslides.point') }}) as place
where landslides.key = any({{ parent_keys('landslides') }})
