probe: 0.006
overhead: {start: 4, torch: 3, fold: 0.3, report: 4, figures: 2}
built_ins: {}
