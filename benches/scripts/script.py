import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

x = pd.read_csv("rows.csv")
y, cut = x.pop("kind"), len(x) * 3 // 4
print(LinearDiscriminantAnalysis(solver="lsqr").fit(x[:cut], y[:cut]).score(x[cut:], y[cut:]))
