{{ config(materialized='keyed') }}

-- depends_on: {{ ref('tiles') }}
-- Fixed breaks, not quantiles: a model without skill then shows no "very low" ground.
with classes (class_rank, label) as (
    values (1, 'very low'), (2, 'low'), (3, 'moderate'), (4, 'high'), (5, 'very high')
),

presences as (
    select
        samples.sample_id,
        samples.tile_id,
        samples.cell
    from {{ ref('samples') }} as samples
    where samples.key = {{ parent('samples') }} and samples.is_landslide
),

mapped_scores as (
    select unnest(lsm_core.cell_values({{ parent('map') }}, tile_id, array_agg(cell))) as score
    from presences
    group by tile_id
),

held_out_scores as (
    select avg(held_out.score::float8) as score
    from {{ source('python', 'folds') }} as folds
    cross join lateral unnest(folds.sample_ids, folds.scores) as held_out (sample_id, score)
    inner join presences on held_out.sample_id = presences.sample_id
    where folds.key = {{ parent('fit') }} and folds.scheme = 'spatial'
    group by held_out.sample_id
),

tallies (thousandth, map_cells, searched_cells, landslides, held_out_landslides) as (
    select
        histogram.thousandth,
        histogram.map_cells,
        histogram.searched_cells,
        0,
        0
    from {{ source('python', 'score_histograms') }} as histogram
    where histogram.key = {{ parent('map') }}
    union all
    select
        floor(score::float8 * 1000)::int,
        0,
        0,
        1,
        0
    from mapped_scores
    union all
    select
        floor(score * 1000)::int,
        0,
        0,
        0,
        1
    from held_out_scores
)

select
    classes.class_rank,
    classes.label,
    (classes.class_rank - 1) / 5.0::float8 as score_from,
    classes.class_rank / 5.0::float8 as score_to,
    coalesce(sum(tallies.map_cells), 0) * grid.cell_m ^ 2 / 1e6 as map_area_km2,
    coalesce(sum(tallies.searched_cells), 0) * grid.cell_m ^ 2 / 1e6 as searched_area_km2,
    coalesce(sum(tallies.landslides), 0)::int as landslides,
    coalesce(sum(tallies.held_out_landslides), 0)::int as held_out_landslides
from classes
left join tallies on classes.class_rank = least(tallies.thousandth / 200 + 1, 5)
cross join {{ ref('stg_grid') }} as grid
group by classes.class_rank, classes.label, grid.cell_m
