select
    checked.record_no,
    checked.problem,
    checked.was_repaired,
    case
        when checked.was_repaired then st_makevalid(checked.geom, 'method=structure')
        else checked.geom
    end as geom
from (
    select
        records.record_no,
        records.problem,
        records.geom,
        coalesce(not st_isvalid(records.geom, 0), false) as was_repaired
    from {{ ref('records') }} as records
    where records.key = {{ parent('records') }}
    offset 0
) as checked
