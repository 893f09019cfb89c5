-- One row. The geometry is null if the study has no boundary.
select st_union(st_collectionextract(st_makevalid(shapes.geom, 'method=structure'), 3)) as geom
from {{ source('python', 'shapes') }} as shapes
where shapes.key = {{ parent('boundary') }}
