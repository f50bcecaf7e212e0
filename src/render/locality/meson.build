layer_sources += files('advice_cards.cpp', 'advice_views.cpp', 'type_layout.cpp')
