description: H on 999 intermetallic slabs (RPBE, VASP), an uncleaned slice of the GASpy data.
licence: none stated
citation: Tran and Ulissi, Nat. Catal. (2018); a third party's copy
functional: RPBE
files: selection.json
adsorbate: {atoms: -1}  # the tags are all 0, and 27 hosts are hydrides
adsorption_energy: energy
id: "gaspy:{id}"
group: "{mpid}"
keep: [mpid, miller]
download:
  mirror: gaspy_h
  files:
    selection.json:
      url: https://raw.githubusercontent.com/mattzh72/Adsorption-Energy-Regression-Model/abe1e31bc99ac181c303c5c86d9357ad6b37f3ee/Javascript%20Code/Database%20Processer/Database/selection.json
      hash: sha256:18ea70cd6634c91a49a40dd6d7c8ef695c58e936b5d4c7ecdbd1099fa2f83a79
