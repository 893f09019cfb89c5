select key
from {{ ref('samples') }}
group by key
having count(*) != 2 * count(*) filter (where is_landslide)
