{{ config(materialized='keyed') }}

with landslides as materialized (
    select
        landslides.record_no,
        st_area(landslides.geom) as area_m2,
        st_collectionextract(landslides.geom, 3) as polygon,
        st_boundary(st_collectionextract(landslides.geom, 3)) as margin,
        lsm_core.tile_id(place.col, place.line) as point_tile_id,
        lsm_core.cell_no(place.col, place.line) as point_cell
    from {{ ref('landslides') }} as landslides
    cross join {{ ref('stg_grid') }} as grid
    cross join lateral ({{ cell_of('landslides.point') }}) as place
    where landslides.key = {{ parent('landslides') }} and landslides.excluded_reason is null
),

measured as materialized (
    select
        cells.*,
        landslides.area_m2,
        st_x(centre) as x,
        st_y(centre) as y,
        (cells.tile_id, cells.cell) = (landslides.point_tile_id, landslides.point_cell) as has_point,
        depth.inside_m,
        case
            when depth.inside_m > 0.71 * grid.cell_m then 1
            else
                st_area(st_clipbybox2d(landslides.polygon, st_expand(centre, grid.cell_m / 2)))
                / grid.cell_m ^ 2
        end as areal_fraction
    from {{ ref('int_touched_cells') }} as cells
    inner join landslides on cells.record_no = landslides.record_no
    cross join {{ ref('stg_grid') }} as grid
    cross join lateral {{ cell_centre('cells.tile_id', 'cells.cell') }} as centre
    cross join
        lateral coalesce(
            case when cells.has_centre_inside then st_distance(centre, landslides.margin) end, 0
        ) as depth (inside_m)
),

-- The long axis runs from the highest cell to the lowest. Of equal cells, the most covered counts.
axes as (
    select
        record_no,
        max(elevation_m)::float8 as top_m,
        min(elevation_m)::float8 as bottom_m,
        max(inside_m) as innermost_m,
        bool_or(has_centre_inside) as has_centres,
        max(array[elevation_m, areal_fraction, inside_m, x, y]) as crown,
        max(array[-elevation_m, areal_fraction, inside_m, x, y]) as toe
    from measured
    group by record_no
),

placed as (
    select
        measured.*,
        axes.top_m,
        axes.bottom_m,
        axes.innermost_m,
        axes.has_centres,
        case
            when (measured.x, measured.y) != (axes.crown[4], axes.crown[5])
                then abs(atan2d(
                    (axes.toe[4] - axes.crown[4]) * (measured.y - axes.crown[5])
                    - (axes.toe[5] - axes.crown[5]) * (measured.x - axes.crown[4]),
                    (axes.toe[4] - axes.crown[4]) * (measured.x - axes.crown[4])
                    + (axes.toe[5] - axes.crown[5]) * (measured.y - axes.crown[5]) + 0
                ))
        end as angle_deg
    from measured
    inner join axes on measured.record_no = axes.record_no
)

select
    record_no,
    tile_id,
    cell,
    has_centre_inside or (has_point and not has_centres) as is_covered,
    coalesce((elevation_m - bottom_m) / nullif(top_m - bottom_m, 0), 1) as elevation,
    least(round(areal_fraction::numeric, 6), 1)::float8 as areal_fraction,
    coalesce(round((inside_m / nullif(innermost_m, 0))::numeric, 6), 0)::float8 as centrality,
    area_m2,
    coalesce(avg(round(angle_deg::numeric, 6)) over (partition by record_no), 0)::float8 as compactness_deg
from placed
