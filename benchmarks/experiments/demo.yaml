# Six small tables that ship in the package; sas_openml/_sources/tables/demo/CREDITS.md credits them.
portfolio: strong
folds: 3
tables:
  - {path: "demo:car_prices", target: Price, credit: "S. Kuiper (2008)"}
  - {path: "demo:concrete", target: compressive_strength, credit: "I-C. Yeh (2006)"}
  - {path: "demo:credit", target: Amount, credit: "L. A. Belanche Muñoz"}
  - {path: "demo:diamonds", target: price, credit: "the ggplot2 authors"}
  - {path: "demo:gapminder", target: lifeExp, credit: "Gapminder.org"}
  - {path: "demo:sacramento", target: price, credit: "The Sacramento Bee"}
