{{ config(materialized='keyed') }}

with landslides as (
    select * from {{ ref('int_design_landslides') }}
),

-- A design that takes one point a landslide uses the selection only to choose landslides.
points as (
    select
        inventory,
        record_no,
        case {{ text_setting('cells') }} when 'point' then point else any_point end as geom
    from landslides
    where
        excluded_reason is null and {{ text_setting('cells') }} in ('point', 'any')
        and (
            jsonb_array_length({{ setting('select') }}) = 0
            or (inventory, record_no) in (
                select
                    selected.inventory,
                    selected.record_no
                from {{ ref('int_selected_cells') }} as selected
            )
        )
),

candidates as (
    select
        points.inventory,
        points.record_no,
        lsm_core.tile_id(place.col, place.line) as tile_id,
        lsm_core.cell_no(place.col, place.line) as cell,
        points.geom
    from points
    cross join {{ ref('stg_grid') }} as grid
    cross join lateral ({{ cell_of('points.geom') }}) as place
    union all
    select
        selected.inventory,
        selected.record_no,
        selected.tile_id,
        selected.cell,
        {{ cell_centre('selected.tile_id', 'selected.cell') }} as geom
    from {{ ref('int_selected_cells') }} as selected
    cross join {{ ref('stg_grid') }} as grid
    where {{ text_setting('cells') }} not in ('point', 'any')
),

-- The shifts unpack each stored mask once, not once a landslide.
ground as materialized (
    select
        masks.tile_id,
        masks.scorable << 0 as scorable,
        masks.in_area << 0 as in_area
    from {{ ref('masks') }} as masks
    where masks.key = {{ parent('mask') }}
),

searched as materialized (
    select
        masks.part,
        masks.tile_id,
        masks.searched << 0 as cells
    from {{ ref('sample_masks') }} as masks
    where masks.key = {{ parent('sample_masks') }}
),

-- A mask that limits absences limits landslides too. Otherwise the model would learn the mask.
judged as materialized (
    select
        landslides.inventory,
        landslides.record_no,
        landslides.part,
        candidates.tile_id,
        candidates.cell,
        candidates.geom,
        hashint4extended(candidates.cell, landslides.lot # candidates.tile_id) as lot,
        case
            when landslides.excluded_reason is not null then landslides.excluded_reason
            when candidates.cell is null then 'not selected by the design'
            when get_bit(ground.scorable, candidates.cell) = 0 then 'a predictor has no value there'
            when
                coalesce(get_bit(
                    case when {{ setting('limit_presences') }}::boolean then searched.cells else ground.in_area end,
                    candidates.cell
                ), 0) = 0
                then 'outside the mask'
        end as excluded_reason
    from landslides
    left join candidates
        on landslides.inventory = candidates.inventory and landslides.record_no = candidates.record_no
    left join ground on candidates.tile_id = ground.tile_id
    left join searched on landslides.part = searched.part and candidates.tile_id = searched.tile_id
),

ranked as (
    select
        *,
        row_number() over (
            partition by inventory, record_no order by excluded_reason desc nulls first, lot, tile_id
        ) as rank
    from judged
)

select
    row_number() over (order by inventory collate "C", record_no, tile_id, cell)::int as presence_no,
    inventory,
    record_no,
    excluded_reason,
    part,
    tile_id,
    cell,
    geom
from ranked
where
    rank = 1
    or (excluded_reason is null and rank <= coalesce({{ text_setting('most_cells') }}::int, rank))
