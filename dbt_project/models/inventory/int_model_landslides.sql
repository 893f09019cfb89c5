-- The landslides of the inventories that are parents of the job, each with its cell.
select
    inventories.name as inventory,
    landslides.record_no,
    landslides.geom,
    landslides.point,
    landslides.excluded_reason,
    lsm_core.tile_id(place.col, place.line) as tile_id,
    lsm_core.cell_no(place.col, place.line) as cell
from {{ ref('landslides') }} as landslides
inner join ({{ parents('landslides') }}) as inventories on landslides.key = inventories.key
cross join {{ ref('stg_grid') }} as grid
cross join lateral ({{ cell_of('landslides.point') }}) as place
where landslides.key = any({{ parent_keys('landslides') }})
