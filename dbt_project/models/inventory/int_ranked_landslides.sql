-- The usable landslides of the job's inventories, in order of priority: by source, then by geometry
-- type. Sources that the settings do not list follow in the order of their inventories.
with landslides as (
    select
        inventories.name as inventory,
        landslides.record_no,
        landslides.geom,
        st_dimension(landslides.geom) as dimension
    from {{ ref('landslides') }} as landslides
    inner join ({{ parents('landslides') }}) as inventories on landslides.key = inventories.key
    where
        landslides.key = any({{ parent_keys('landslides') }})
        and landslides.excluded_reason is null
),

records as (
    select
        inventory,
        record_no,
        coalesce(earliest, '-infinity') as earliest,
        coalesce(latest, 'infinity') as latest,
        lsm_core.label_key(event) as event,
        coalesce(lsm_core.label_key(activity) = 'reactivated', false) as is_reactivated,
        lsm_core.label_key(coalesce(source, inventory)) as source
    from {{ ref('int_model_records') }}
),

priorities as materialized (
    select
        array(
            select lsm_core.label_key(jsonb_array_elements_text({{ setting('sources') }}))
        ) as sources,
        array(select jsonb_array_elements_text({{ setting('inventories') }})) as inventories,
        array(select jsonb_array_elements_text({{ setting('geometries') }})) as geometries
)

select
    records.*,
    landslides.geom,
    landslides.dimension,
    row_number() over (
        order by
            least(
                array_position(priorities.sources, records.source),
                array_position(priorities.sources, lsm_core.label_key(records.inventory))
            ),
            array_position(priorities.inventories, records.inventory),
            array_position(
                priorities.geometries, (array['point', 'line', 'polygon'])[landslides.dimension + 1]
            ),
            records.record_no
    )::int as rank
from landslides
inner join records
    on {{ same('landslides', 'records') }}
cross join priorities
