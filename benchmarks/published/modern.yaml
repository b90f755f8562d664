# Three small tables with little noise, all used in development. It needs the `modern` extra.
# They are not in this repository: each is expected as benchmarks/data/NAME.parquet.
portfolio: modern
loss: absolute
folds: 2
inner_folds: 2
n_seeds: 1
control: null
selectors: [sas_fast, stacking, fixed_mix, sas_mix]
tables:
  - {path: ../data/energy_efficiency.parquet, target: heating_load}
  - {path: ../data/concrete_compressive_strength.parquet, target: compressive_strength}
  - {path: ../data/airfoil_self_noise.parquet, target: sound_pressure}
