{{ config(materialized='keyed') }}

-- A job has shapes, a layer or other masks as its parents, so only one branch gives rows.
with chosen as materialized (
    select * from {{ ref('int_region_values') }}
),

shapes as (
    select * from {{ ref('int_region_shapes') }}
),

operands as (
    select
        parts.name = '0' as is_first,
        regions.tile_id,
        regions.cells
    from {{ source('python', 'regions') }} as regions
    inner join ({{ parents('operand') }}) as parts on regions.key = parts.key
    where regions.key = any({{ parent_keys('operand') }})
),

regions as materialized (
    select
        masks.tile_id,
        masks.cells
    from ({{ cell_masks('shapes') }}) as masks
    where {{ on_land('masks.tile_id') }}
    union all
    select
        tiles.tile_id,
        lsm_core.cells_matching(
            tiles.rast,
            coalesce({{ text_setting('min') }}, '-infinity')::real,
            coalesce({{ text_setting('max') }}, 'infinity')::real,
            (select chosen.among from chosen)
        ) as cells
    from {{ ref('tiles') }} as tiles
    where tiles.key = {{ parent('layer') }}
    union all
    select
        tile_id,
        case {{ text_setting('method') }}
            when 'union' then bit_or(cells)
            when 'difference'
                then
                    bit_or(cells) filter (where is_first)
                    & (~coalesce(bit_or(cells) filter (where not is_first), lsm_core.mask_of(null)))
            when 'intersection'
                then case when count(*) = cardinality({{ parent_keys('operand') }}) then bit_and(cells) end
        end as cells
    from operands
    group by tile_id
)

select * from regions
where bit_count(cells) > 0
