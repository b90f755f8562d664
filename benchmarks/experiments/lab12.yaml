# The second benchmark: 12 simulations and controlled experiments, downloaded once (13 MB).
# To change anything here is to make another suite. The list was fixed before any learner was
# fitted on it. Of the tables that meet these rules we took a spread of subjects, not all:
# 1. By its source's account, a row is one run of a physical model, or one measurement under
#    settings that the experimenter chose, with no noise added. We did not measure the noise.
# 2. It is one public file with a header, pinned by commit and hash, with at least 1,000 rows,
#    3 to 40 inputs and 20 values of the target.
# 3. The target is the source's first output. Other outputs, row ids and constants are dropped,
#    and no number has a rank correlation of 0.99 with the target.
# 4. No two rows have the same inputs, and none are steps of a time series.
# 5. Neither it nor a near-copy was used in development. There is one table from each experiment,
#    and at most three on reaction yields and three on software.
# Each licence is that of the repository at the pinned commit. Where that passes on other people's
# data, their own terms could not be established. Mind this before you share a frozen matrix.
portfolio: strong
loss: absolute
folds: 2
protocol: refit
inner_folds: 3
max_rows: 6000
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
  - fixed_mix
  - sas_mix
tables:
  # Measured: a screen of Buchwald-Hartwig reactions. MIT.
  - name: aryl_amination
    path: https://raw.githubusercontent.com/b-shields/edbo/9b41eac3f6d9e520547702fd5b0c7ef6441625a4/experiments/data/aryl_amination/experiment_index.csv
    target: yield
    drop: [entry]
    categorical: [Aryl_halide_SMILES, Additive_SMILES, Base_SMILES, Ligand_SMILES]
    credit: D. Ahneman and others (2018), by way of B. Shields
    sha256: 88e47ff4ebcd1dac2316eef39813e56933823e05b70a30101d0a2d4edd89c485
  # Simulated: frames under load. 478 repeat a shape, with other walls or metal. MIT.
  - name: bike_frames
    path: https://raw.githubusercontent.com/Lyleregenwetter/FRAMED/b881634bb3b79240f08fc4285483becf6ec7d7c5/all_structural_data.csv
    target: Sim 1 Dropout X Disp.
    drop:
      - column 1
      - Sim 1 Dropout Y Disp.
      - Sim 1 Bottom Bracket X Disp.
      - Sim 1 Bottom Bracket Y Disp.
      - Sim 2 Bottom Bracket Z Disp.
      - Sim 3 Bottom Bracket Y Disp.
      - Sim 3 Bottom Bracket X Rot.
      - Sim 1 Safety Factor
      - Sim 3 Safety Factor
      - Model Mass
      - batch
    credit: L. Regenwetter's FRAMED
    sha256: 42837d557f4c431a5b0453cdf86ba04ccfdaca71ef7c33bb7e032b4b86de90f3
  # Measured: a screen of reaction conditions. MIT.
  - name: direct_arylation
    path: https://raw.githubusercontent.com/b-shields/edbo/9b41eac3f6d9e520547702fd5b0c7ef6441625a4/experiments/data/direct_arylation/experiment_index.csv
    target: yield
    drop: [entry]
    categorical: [Base_SMILES, Ligand_SMILES, Solvent_SMILES]
    credit: B. Shields and others
    sha256: 2e07b31fdc537098feb11cbf53dacdbaeffcb946b565144d77edaeb8d97bddfd
  # Measured: the performance of 7-Zip under each configuration. MIT.
  - name: file_compression
    path: https://raw.githubusercontent.com/timm/moot/213335cd5e57880fb63545a7b68de83ffbc2e582/optimize/systems/7z.csv
    target: Performance-
    drop: [root, compressionMethod]
    credit: P. Chen and T. Chen (2025), by way of T. Menzies' MOOT
    sha256: b226ee7f424e3284bc6840f4a21dfa311ebbb6918f96bbcb07c5751777da0e26
  # Computed: the temperature at a fuel rod's centre, on a Latin hypercube. Apache 2.0.
  - name: fuel_rod_heat
    path: https://raw.githubusercontent.com/aims-umich/pyMAISE/03d0d3d2500bf5947c352c838cb1cf7eca6ff121/pyMAISE/datasets/heat.csv
    target: T
    credit: The pyMAISE authors
    sha256: 8c3fb87a9a12ab8dc2833dc153ade7097ee34ba3ea01cd0bc082ac5a0283cd78
  # Computed: the peak score of molecules built from three fragments. MIT.
  - name: laser_dyes
    path: https://raw.githubusercontent.com/aspuru-guzik-group/olympus/440b6b58ebfcaa2391cff7e94b570fb4fda98d68/src/olympus/datasets/dataset_dye_lasers/raw_data/20210511_full_props.csv
    target: fluo_peak_1
    drop:
      - smiles
      - frag_a_ix
      - frag_b_ix
      - frag_c_ix
      - overlap
      - fluo_rate_ns
      - fluo_peak_2
      - ext_peak_1
      - ext_peak_2
      - route_score
    categorical: [frag_a, frag_b, frag_c]
    credit: The Aspuru-Guzik group's Olympus
    sha256: 17fa5799a2c9116b5659d1d51dc9b479722219ac01d052c64a42d9b35c835eb9
  # Measured: the time of an HSMGP iteration under each configuration. MIT.
  - name: multigrid_solver
    path: https://raw.githubusercontent.com/timm/moot/213335cd5e57880fb63545a7b68de83ffbc2e582/optimize/config/HSMGP_num.csv
    target: AverageTimePerIteration-
    drop: [smoother, cGS]
    credit: T. Menzies' MOOT
    sha256: 9e09d26628a924fe8e0034b1e3ba5a54dec82b32c2ee1389bd0bd788c71c2154
  # Simulated: a beam's first resonance, by finite elements. The source states no licence.
  - name: nanobeams
    path: https://raw.githubusercontent.com/PolMix/nems-ml/c613ec78e62334ceb708ac2903d529cfe53f51a6/data/processed/Dataset_Processed.csv
    target: M1 Eigenfrequency (Hz)
    drop:
      - column 1
      - M1 Quality factor
      - M1 Effective mass (kg)
      - M1 Noise (kg^2/s^3)
      - M1 TED (W)
      - M2 Eigenfrequency (Hz)
      - M2 Quality factor
      - M2 Effective mass (kg)
      - M2 Noise (kg^2/s^3)
      - M2 TED (W)
      - M3 Eigenfrequency (Hz)
      - M3 Quality factor
      - M3 Effective mass (kg)
      - M3 Noise (kg^2/s^3)
      - M3 TED (W)
      - M4 Eigenfrequency (Hz)
      - M4 Quality factor
      - M4 Effective mass (kg)
      - M4 Noise (kg^2/s^3)
      - M4 TED (W)
    credit: PolMix's nems-ml
    sha256: 3493b79822c0361e85973ef925fbad1abb40e1d1adac952fb69965b4d756e6fb
  # Measured: the overpotential of six metals' mixtures, on one plate. MIT.
  - name: oxygen_catalysts
    path: https://raw.githubusercontent.com/aspuru-guzik-group/olympus/440b6b58ebfcaa2391cff7e94b570fb4fda98d68/src/olympus/datasets/dataset_oer_plate_3860/plate_3860.csv
    target: Eta.V_ave
    drop: [column 1, sample_no, plate_id]
    credit: The Aspuru-Guzik group's Olympus
    sha256: ae439015ae49e4a0a6e93c1741b4d8528254fd068b3476f51e5a6592692fc0f0
  # Simulated: a reactor's multiplication factor, from its cross sections. Apache 2.0.
  - name: reactor_lattice
    path: https://raw.githubusercontent.com/aims-umich/pyMAISE/03d0d3d2500bf5947c352c838cb1cf7eca6ff121/pyMAISE/datasets/xs.csv
    target: k
    credit: M. Radaideh and others (2019), by way of pyMAISE
    sha256: 714a8e424299609975920e26114ec47ec93bdc1399e05831ec60a0d68d9cce4f
  # Measured: the performance of ExaStencils' code under each configuration. MIT.
  - name: stencil_code
    path: https://raw.githubusercontent.com/timm/moot/213335cd5e57880fb63545a7b68de83ffbc2e582/optimize/systems/exastencils.csv
    target: Performance-
    drop: [root]
    categorical: [explorationId]
    credit: P. Chen and T. Chen (2025), by way of T. Menzies' MOOT
    sha256: be5879ac5990ddadd7edba2bbb74842cf381ce602052a7140cd7ded28809c402
  # Measured: an automated screen of Suzuki reactions. MIT.
  - name: suzuki_coupling
    path: https://raw.githubusercontent.com/b-shields/edbo/9b41eac3f6d9e520547702fd5b0c7ef6441625a4/experiments/data/suzuki/experiment_index.csv
    target: yield
    drop: [entry]
    categorical:
      - Electrophile_SMILES
      - Nucleophile_SMILES
      - Ligand_SMILES
      - Base_SMILES
      - Solvent_SMILES
    credit: D. Perera and others (2018), by way of B. Shields
    sha256: cc1abd59e4f5f8f87721155bbdde7c6dcf95ff14d66484ca9e71c17c001c9768
