# Six small tables that ship in the package; sas_openml/_sources/tables/demo/CREDITS.md credits them.
tables:
  - {path: "demo:car_prices", target: Price}
  - {path: "demo:concrete", target: compressive_strength}
  - {path: "demo:credit", target: Amount}
  - {path: "demo:diamonds", target: price}
  - {path: "demo:gapminder", target: lifeExp}
  - {path: "demo:sacramento", target: price}
