{{ config(materialized='keyed') }}

-- depends_on: {{ ref('tiles') }}
-- Fixed breaks, not quantiles: a model without skill then shows no "very low" ground.
with classes (class_rank, label) as (
    values (1, 'very low'), (2, 'low'), (3, 'moderate'), (4, 'high'), (5, 'very high')
),

presences as (
    select
        samples.tile_id,
        samples.cell
    from {{ ref('samples') }} as samples
    where samples.key = {{ parent('common_samples') }} and samples.is_landslide
),

mapped_scores as (
    select unnest(lsm_core.cell_values({{ parent('map') }}, tile_id, array_agg(cell))) as score
    from presences
    group by tile_id
),

-- Landslides and area are both classed by the fold models, whose maps differ from the final one.
held_out as (
    select
        samples.is_landslide,
        least(floor(avg(held_out.score::float8) * 5) + 1, 5) as class_rank
    from {{ source('python', 'folds') }} as folds
    cross join lateral unnest(folds.common_ids, folds.common_scores) as held_out (sample_id, score)
    inner join {{ ref('samples') }} as samples on held_out.sample_id = samples.sample_id
    where
        folds.key = {{ parent('fit') }} and folds.scheme = (
            select case when bool_or(every.scheme = 'space_time') then 'space_time' else 'spatial' end
            from {{ source('python', 'folds') }} as every
            where every.key = {{ parent('fit') }}
        )
        and samples.key = {{ parent('common_samples') }}
    group by held_out.sample_id, samples.is_landslide
),

tallies (class_rank, kind, amount) as (
    select
        histogram.thousandth / 200 + 1,
        cells.kind,
        cells.amount * grid.cell_m ^ 2 / 1e6
    from {{ source('python', 'score_histograms') }} as histogram
    cross join {{ ref('stg_grid') }} as grid
    cross join
        lateral (
            values ('map', histogram.map_cells), ('searched', histogram.searched_cells)
        ) as cells (kind, amount)
    where histogram.key = {{ parent('map') }}
    union all
    select
        least(floor(score::float8 * 5) + 1, 5),
        'landslide',
        1
    from mapped_scores
    union all
    select
        class_rank,
        case when is_landslide then 'held-out landslide' else 'held-out absence' end,
        1
    from held_out
),

totals as (
    select
        classes.class_rank,
        classes.label,
        {% for name, kind in [
            ('map_area_km2', 'map'), ('searched_area_km2', 'searched'), ('landslides', 'landslide'),
            ('held_out_landslides', 'held-out landslide'), ('absences', 'held-out absence')
        ] %}
            coalesce(sum(tallies.amount) filter (where tallies.kind = '{{ kind }}'), 0) as {{ name }},
        {% endfor %}
        count(*) filter (where starts_with(tallies.kind, 'held-out')) > 0 as was_tested
    from classes
    left join tallies on classes.class_rank = tallies.class_rank
    group by classes.class_rank, classes.label
)

select
    class_rank,
    label,
    (class_rank - 1) / 5.0::float8 as score_from,
    class_rank / 5.0::float8 as score_to,
    map_area_km2,
    searched_area_km2,
    landslides::int as landslides,
    held_out_landslides::int as held_out_landslides,
    -- One absence more in each class, so that a class that few fall in cannot seem densest by luck.
    coalesce(
        sum(searched_area_km2) over () * (absences + was_tested::int)
        / nullif(sum(absences + was_tested::int) over (), 0),
        0
    ) as held_out_area_km2
from totals
