-- The mask limits landslides as it limits absences. Otherwise the model would learn the mask.
with by_tile as (
    select
        tile_id,
        array_agg(inventory) as inventories,
        array_agg(record_no) as record_nos,
        array_agg(point) as points,
        array_agg(cell) as cells
    from {{ ref('int_model_landslides') }}
    where excluded_reason is null
    group by tile_id
),

-- The shift unpacks each stored mask once, not once a landslide.
masks as materialized (
    select
        masks.tile_id,
        masks.searched << 0 as searched
    from {{ ref('masks') }} as masks
    where masks.key = {{ parent('mask') }}
)

select
    by_tile.tile_id,
    landslide.inventory,
    landslide.record_no,
    landslide.point,
    landslide.cell
from by_tile
inner join masks on by_tile.tile_id = masks.tile_id
cross join
    lateral unnest(by_tile.inventories, by_tile.record_nos, by_tile.points, by_tile.cells)
        as landslide (inventory, record_no, point, cell)
where get_bit(masks.searched, landslide.cell) = 1
