-- What is known of the records of the inventories that are parents of the job.
select
    inventories.name as inventory,
    records.record_no,
    records.earliest,
    records.latest,
    records.activity,
    records.event,
    records.source
from {{ ref('records') }} as records
inner join ({{ parents('records') }}) as inventories on records.key = inventories.key
where records.key = any({{ parent_keys('records') }})
