"""import-linter runs this contract, so that no list of the features is kept outside their own folders."""

from importlinter import Contract, ContractCheck, output

from zerotui.runtime.features import installed_features


class DeclaredNeeds(Contract):
    """A feature imports exactly the other features that its ``needs`` names."""

    def check(self, graph, verbose):
        features = {each.name: each.locate("").rstrip(".") for each in installed_features()}
        complaints = []
        for feature in installed_features():
            imported = {
                name
                for name, package in features.items()
                if name != feature.name
                and graph.direct_import_exists(
                    importer=features[feature.name], imported=package, as_packages=True
                )
            }
            if imported != set(feature.needs):
                complaints.append(f"{feature.name} imports {sorted(imported)}, and needs {feature.needs}.")
        return ContractCheck(kept=not complaints, metadata={"complaints": complaints})

    def render_broken_contract(self, check):
        for complaint in check.metadata["complaints"]:
            output.print_error(complaint)
