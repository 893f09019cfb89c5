{{ config(materialized='keyed') }}

select
    records.record_no,
    records.geom,
    records.was_repaired,
    judged.bars_absences,
    st_point(points.x, points.y, grid.srid) as point,
    st_point(points.any_place[1], points.any_place[2], grid.srid) as any_point,
    case
        when records.problem is not null then records.problem
        when points.record_no is null then 'no geometry'
        when
            lsm_core.cell_index(points.x - grid.west, grid.cell_m) not between 0 and grid.width - 1
            or lsm_core.cell_index(grid.north - points.y, grid.cell_m)
            not between 0 and grid.height - 1
            then 'outside the DEM'
        when points.elevation is null then 'on nodata in the DEM'
        -- The boundary holds the cells whose centres it holds, for landslides as for absences.
        when not st_intersects(
            (select boundary.geom from {{ ref('stg_boundary') }} as boundary),
            {{ cell_centre('points.tile_id', 'points.cell') }}
        ) then 'outside the boundary'
        else coalesce(judged.reason, filtered.reason)
    end as excluded_reason
from {{ ref('int_records_repaired') }} as records
inner join {{ ref('int_records_judged') }} as judged on records.record_no = judged.record_no
left join {{ ref('int_records_filtered') }} as filtered on records.record_no = filtered.record_no
left join {{ ref('int_landslide_points') }} as points on records.record_no = points.record_no
cross join {{ ref('stg_grid') }} as grid
