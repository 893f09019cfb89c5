select
    grids.srid,
    grids.west,
    grids.north,
    grids.cell_m,
    grids.width,
    grids.height,
    row(
        grids.key, grids.srid, grids.west, grids.north, grids.cell_m, grids.width, grids.height
    )::lsm_core.grids as grid
from {{ source('python', 'grids') }} as grids
where grids.key = {{ parent('dem') }}
