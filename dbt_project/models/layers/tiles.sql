{{ config(materialized='keyed') }}

-- A job has polygons or a source layer as its parent, so one of the two gives no rows.
select
    tile_id,
    rast
from {{ ref('int_tiles_rasterised') }}
union all
select
    tile_id,
    rast
from {{ ref('int_tiles_recoded') }}
