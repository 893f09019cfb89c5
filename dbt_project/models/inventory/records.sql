{{ config(
    materialized='keyed',
    pre_hook='select lsm_core.take_snapshots(study) from lsm_core.studies order by study'
) }}

with wanted as (
    select state.*
    from {{ source('shared', 'snapshots') }} as snapshots
    cross join
        lateral unnest(snapshots.fids, snapshots.revisions)
        with ordinality as state (fid, revision, record_no)
    where snapshots.key = {{ parent('snapshot') }}
),

-- A projection fails far from its home, and a national inventory may reach that far.
home as materialized (
    select
        grid.srid,
        st_transform(st_point(grid.west, grid.north, grid.srid), 4326)::geography as corner,
        2e6 + grid.cell_m * (grid.width + grid.height) as reach_m
    from {{ ref('stg_grid') }} as grid
),

placed as (
    select
        revisions.*,
        wanted.record_no,
        home.srid,
        st_dwithin(
            home.corner, st_point(st_xmin(revisions.geom), st_ymin(revisions.geom))::geography,
            home.reach_m, false
        ) as is_near
    from wanted
    inner join {{ source('shared', 'revisions') }} as revisions
        on {{ same('wanted', 'revisions', ['fid', 'revision']) }}
    cross join home
)

select
    placed.record_no::int as record_no,
    coalesce(placed.source_id, placed.id::text) as source_id,
    case when placed.is_near then st_transform(placed.geom, placed.srid) end as geom,
    case when not placed.is_near then 'too far from the study area' else placed.problem end
        as problem,
    placed.earliest,
    placed.latest,
    placed.date_text,
    placed.type,
    placed.activity,
    placed.trigger,
    placed.event,
    placed.source,
    placed.reliability,
    placed.accuracy_m,
    placed.attributes,
    placed.id,
    placed.revision,
    case when inventories.needs_review then coalesce(placed.review, 'awaited') end as review
from placed
inner join {{ source('shared', 'inventories') }} as inventories
    on placed.inventory = inventories.inventory
