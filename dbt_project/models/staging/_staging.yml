models:
  - name: stg_grid
    description: One row, the grid of the job's DEM.
  - name: stg_boundary
    description: One row, the job's boundary as one valid area, or null if the study has none.
