layer_sources += files('account_views.cpp', 'advice_cards.cpp', 'advice_views.cpp', 'type_layout.cpp')
