{{ config(materialized='keyed') }}

with landslides as (
    select * from {{ ref('int_design_landslides') }}
),

-- A design that takes one point a landslide uses the selection only to choose landslides.
points as (
    select
        landslides.inventory,
        landslides.record_no,
        case {{ text_setting('cells') }}
            when 'point' then landslides.point else landslides.any_point
        end as geom
    from landslides
    left join (
        select distinct
            cells.inventory,
            cells.record_no
        from {{ ref('int_selected_cells') }} as cells
    ) as selected on {{ same('landslides', 'selected') }}
    where
        landslides.excluded_reason is null and {{ text_setting('cells') }} in ('point', 'any')
        and (jsonb_array_length({{ setting('select') }}) = 0 or selected.record_no is not null)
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

-- One mask is joined at a time, so that its bits never pass through a sort with the landslides.
placed as materialized (
    select
        candidates.*,
        get_bit(ground.scorable, candidates.cell) = 1 as is_scorable,
        get_bit(ground.in_area, candidates.cell) = 1 as is_in_area
    from candidates
    left join ground on candidates.tile_id = ground.tile_id
),

of_parts as materialized (
    select
        landslides.inventory,
        landslides.record_no,
        landslides.part,
        landslides.excluded_reason,
        placed.tile_id,
        placed.cell,
        placed.geom,
        placed.is_scorable,
        placed.is_in_area,
        hashint4extended(placed.cell, hashint4extended(placed.tile_id, landslides.lot)) as lot
    from landslides
    left join placed on {{ same('landslides', 'placed') }}
),

-- A mask that limits absences limits landslides too. Otherwise the model would learn the mask.
judged as materialized (
    select
        of_parts.inventory,
        of_parts.record_no,
        of_parts.part,
        of_parts.tile_id,
        of_parts.cell,
        of_parts.geom,
        of_parts.lot,
        case
            when of_parts.excluded_reason is not null then of_parts.excluded_reason
            when of_parts.cell is null then 'not selected by the design'
            when not of_parts.is_scorable then 'a predictor has no value there'
            when not {{ setting('limit_presences') }}::boolean and of_parts.is_in_area then null
            when coalesce(get_bit(searched.cells, of_parts.cell), 0) = 0 then 'outside the mask'
        end as excluded_reason
    from of_parts
    left join searched on {{ same('of_parts', 'searched', ['part', 'tile_id']) }}
),

ranked as (
    select
        *,
        row_number() over (
            partition by inventory, record_no order by excluded_reason desc nulls first, lot asc, tile_id asc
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
