select
    samples.key,
    samples.sample_id
from {{ ref('samples') }} as samples
inner join lsm_core.products on samples.key = products.key
left join {{ ref('sample_masks') }} as masks
    on
        masks.key = (products.parents ->> 'sample_masks')::uuid
        and samples.part = masks.part and samples.tile_id = masks.tile_id
where not samples.is_landslide and get_bit(masks.landslide_free, samples.cell) is distinct from 1
