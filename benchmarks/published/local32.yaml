# Local copies of 28 OpenML-CTR23 members, and the other tables at hand with over 30,000 rows.
# They are not in this repository: each is expected as benchmarks/data/NAME.parquet.
portfolio: strong
loss: absolute
folds: 2
inner_folds: 3
max_rows: 4000
n_seeds: 3
selectors:
  - sas_plus
  - sas_fast
  - sas
  - rf_regression
  - rf_tuned
  - gbm_regression
  - knn
  - multiclass
  - pairwise
  - random
  - average
  - greedy_ensemble
  - stacking
tables:
  - {path: ../data/abalone.parquet, target: Class_Rings}
  - {path: ../data/airfoil_self_noise.parquet, target: sound_pressure}
  - {path: ../data/auction_verification.parquet, target: verification.time}
  - {path: ../data/beijing_pm25.parquet, target: pm2.5}
  - {path: ../data/brazilian_houses.parquet, target: total}
  - {path: ../data/california_housing.parquet, target: medianHouseValue}
  - {path: ../data/cars.parquet, target: Price}
  - {path: ../data/concrete_compressive_strength.parquet, target: compressive_strength}
  - {path: ../data/cps88wages.parquet, target: wage}
  - {path: ../data/cpu_activity.parquet, target: usr}
  - {path: ../data/diamonds.parquet, target: price}
  - {path: ../data/energy_efficiency.parquet, target: heating_load}
  - {path: ../data/forest_fires.parquet, target: area}
  - {path: ../data/geographical_origin_of_music.parquet, target: latitude}
  - {path: ../data/grid_stability.parquet, target: stab}
  - {path: ../data/health_insurance.parquet, target: whrswk}
  - {path: ../data/kin8nm.parquet, target: 'y'}
  - {path: ../data/kings_county.parquet, target: price}
  - {path: ../data/lending_club.parquet, target: int_rate}
  - {path: ../data/miami_housing.parquet, target: SALE_PRC}
  - {path: ../data/moneyball.parquet, target: RS}
  - {path: ../data/naval_propulsion_plant.parquet, target: gt_compressor_decay_state_coefficient}
  - {path: ../data/nyc_flights.parquet, target: arr_delay}
  - {path: ../data/physiochemical_protein.parquet, target: RMSD}
  - {path: ../data/qsar_fish_toxicity.parquet, target: LC50}
  - {path: ../data/red_wine.parquet, target: quality}
  - {path: ../data/sgemm_gpu.parquet, target: Run1}
  - {path: ../data/socmob.parquet, target: counts_for_sons_current_occupation}
  - {path: ../data/solar_flare.parquet, target: c_class_flares}
  - {path: ../data/space_ga.parquet, target: 'ln(VOTES/POP)'}
  - {path: ../data/student_performance_por.parquet, target: G3}
  - {path: ../data/white_wine.parquet, target: quality}
