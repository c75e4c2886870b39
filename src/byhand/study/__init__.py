"""The report on a user's own table: it joins tables, estimators and figures."""
