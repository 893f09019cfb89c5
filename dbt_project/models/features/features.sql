{{ config(materialized='keyed') }}

-- depends_on: {{ ref('tiles') }}
with by_tile as materialized (
    select
        samples.tile_id,
        array_agg(samples.sample_id order by samples.sample_id) as sample_ids,
        array_agg(samples.cell order by samples.sample_id) as cells
    from {{ ref('samples') }} as samples
    where samples.key = {{ parent('samples') }}
    group by samples.tile_id
)

select
    layers.name as predictor,
    by_tile.tile_id,
    by_tile.sample_ids,
    lsm_core.cell_values(layers.key, by_tile.tile_id, by_tile.cells) as cell_values
from by_tile
cross join ({{ parents('layer') }}) as layers
