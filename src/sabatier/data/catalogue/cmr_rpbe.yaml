extends: cmr_pbe
description: The systems of cmr_pbe under RPBE.
functional: RPBE
adsorption_energy: RPBE_adsorp
