unit_sources = files('address_spaces_test.cpp')
