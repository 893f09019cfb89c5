{{ config(materialized='keyed') }}

with landslides as (
    select * from {{ ref('int_model_landslides') }}
),

reasons as (
    select
        excluded_reason,
        count(*) as records
    from landslides
    group by excluded_reason
),

-- At least a cell wide, so that it holds the centre of every landslide's cell.
hull as (
    select
        st_buffer(
            st_convexhull(st_collect(landslides.geom)),
            greatest(
                {{ setting('hull_buffer_m') }}::float8,
                (select grid.cell_m from {{ ref('stg_grid') }} as grid)
            )
        ) as geom
    from landslides
    where landslides.excluded_reason is null
)

select coalesce(boundary.geom, (select hull.geom from hull)) as geom
from {{ ref('stg_boundary') }} as boundary
where lsm_core.require(
    -- A region that a model is applied to has a boundary, and no inventory.
    (boundary.geom is not null and cardinality({{ parent_keys('landslides') }}) = 0)
    or exists (select 1 from reasons where reasons.excluded_reason is null),
    format(
        'no landslide can be used (%s). '
        || 'Check the inventory''s crs, filters and reviews, the DEM and the boundary.',
        (
            select
                coalesce(string_agg(
                    reasons.records || ' ' || reasons.excluded_reason, ', '
                    order by reasons.excluded_reason
                ), 'there are no records')
            from reasons
        )
    )
)
