{{ config(materialized='keyed') }}

-- depends_on: {{ ref('tiles') }}
-- A dated model has no use for an absence that found no date.
with samples as materialized (
    select
        samples.sample_id,
        samples.tile_id,
        samples.cell,
        times.moment,
        times.rain
    from {{ ref('samples') }} as samples
    left join {{ ref('sample_times') }} as times
        on times.key = {{ parent('times') }} and samples.sample_id = times.sample_id
    where
        samples.key = {{ parent('samples') }} and (times.moment is not null or {{ parent('times') }} is null)
),

by_tile as materialized (
    select
        tile_id,
        array_agg(sample_id) as sample_ids,
        array_agg(cell) as cells,
        array_agg(moment) as moments
    from samples
    group by tile_id
),

-- Roles are version:DATE:LAYER. A version holds from its date until the next one's.
versions as (
    select
        versions.key,
        substr(versions.name, 12) as name,
        tsrange(
            left(versions.name, 10)::timestamp,
            lead(left(versions.name, 10)::timestamp)
                over (partition by substr(versions.name, 12) order by versions.name)
        ) as valid
    from ({{ parents('version') }}) as versions
)

select
    layers.name as predictor,
    by_tile.tile_id,
    by_tile.sample_ids,
    lsm_core.cell_values(layers.key, by_tile.tile_id, by_tile.cells) as cell_values
from by_tile
cross join ({{ parents('layer') }}) as layers
union all
select
    versions.name as predictor,
    by_tile.tile_id,
    array_agg(cell.sample_id) as sample_ids,
    array_agg(cell.value) as cell_values
from by_tile
cross join versions
cross join
    lateral unnest(
        by_tile.sample_ids,
        by_tile.moments,
        lsm_core.cell_values(versions.key, by_tile.tile_id, by_tile.cells)
    ) as cell (sample_id, moment, value)
where versions.valid @> cell.moment
group by versions.name, by_tile.tile_id
union all
select
    rain.name as predictor,
    samples.tile_id,
    array_agg(samples.sample_id) as sample_ids,
    array_agg(samples.rain[rain.rank]::real) as cell_values
from samples
cross join jsonb_array_elements_text({{ setting('rain') }}) with ordinality as rain (name, rank)
group by rain.name, samples.tile_id
